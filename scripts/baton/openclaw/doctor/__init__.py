"""check_config.py: whether Baton will work here, and the patch that would let it."""
