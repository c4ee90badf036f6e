"""What waits for the user, and what they can do to a run."""
