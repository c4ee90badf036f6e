"""The project playbook: from a brief to reviewed stories."""
