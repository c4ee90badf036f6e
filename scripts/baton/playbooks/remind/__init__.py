"""Notes that are delivered later."""
