"""From what camera drivers really publish to the frames that the stack works on."""
