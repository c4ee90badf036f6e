"""What an agent's text means: whether it is done, what it voted, and whether it hit a limit."""
