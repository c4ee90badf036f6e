"""The report as files: what it says, and its three layouts."""
