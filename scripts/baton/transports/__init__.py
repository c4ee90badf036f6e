"""The ways an attempt reaches an agent."""
