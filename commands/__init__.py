"""One module for each `deskhand` command."""
