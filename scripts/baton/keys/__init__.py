"""One module or package for each plan key, named after it. core/key.py says what one gives."""
