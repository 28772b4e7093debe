"""The memory in a window: an rqt plugin, which also runs on its own."""
