"""The engine. `transport` and `playbook` are what it asks of the code around it."""
