"""What an agent is told, and what it delivers and costs."""
