"""Reading sessions from the local gateway."""
