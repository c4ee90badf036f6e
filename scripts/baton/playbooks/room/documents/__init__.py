"""The files in a room's folder, and the board that shows it."""
