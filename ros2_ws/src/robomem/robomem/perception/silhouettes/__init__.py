"""What the tracker measures in a colour picture in place of depth: outlines, and the solids that cast them."""
