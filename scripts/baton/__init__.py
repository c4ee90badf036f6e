"""Baton: runs a team of AI agents and keeps the books."""

VERSION = "2.0.0"
