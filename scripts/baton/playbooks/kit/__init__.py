"""What the playbooks share. It is no playbook itself."""
