"""One file for each way of commanding an arm."""
