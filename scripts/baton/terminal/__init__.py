"""Interactive coding CLIs in tmux."""
