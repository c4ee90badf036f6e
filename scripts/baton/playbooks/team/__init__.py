"""An orchestrator, project managers and engineers that work through project specs overnight."""
