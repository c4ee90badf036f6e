"""What Baton knows about OpenClaw: its config, its access rules and its gateway."""
