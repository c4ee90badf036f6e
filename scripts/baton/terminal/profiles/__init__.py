"""One module for each CLI. A new file here is found by itself."""
