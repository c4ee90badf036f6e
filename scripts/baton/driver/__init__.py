"""Which process takes a run's steps, and what the model or person who ran a command is told to do next."""
