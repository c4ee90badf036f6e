"""Any program that reads lines in a pane."""
