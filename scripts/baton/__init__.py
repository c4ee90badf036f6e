"""Baton: runs a team of AI agents and keeps the books."""
