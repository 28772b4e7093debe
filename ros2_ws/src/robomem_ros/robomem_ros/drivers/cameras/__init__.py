"""Turns what camera drivers publish into the frames that the stack works on."""
