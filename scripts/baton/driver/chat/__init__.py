"""Carrying a run on from an OpenClaw chat, and getting its questions and its end to the user."""
