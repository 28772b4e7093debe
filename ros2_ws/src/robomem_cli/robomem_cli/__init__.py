"""The `robomem` command."""
