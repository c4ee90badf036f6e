"""Reading openclaw.json as OpenClaw does."""
