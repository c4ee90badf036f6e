"""What an agent may do without asking the user: one policy for panes, headless CLIs and ACP agents."""
