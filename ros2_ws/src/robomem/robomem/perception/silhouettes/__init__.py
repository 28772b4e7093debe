"""What the tracker measures where there is no depth: outlines, and the solids that have them."""
