"""Workflows that turn finished tasks into more tasks."""
