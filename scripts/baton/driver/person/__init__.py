"""A run in front of a person at a terminal: the live board, questions asked in place, and Ctrl-C."""
