"""The `propense` command."""
