"""From a user's JSON to checked tasks."""
