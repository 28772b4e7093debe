"""Fills a memory from a video file, and answers two questions about a show from that memory."""
