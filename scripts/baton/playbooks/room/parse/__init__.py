"""Reading what roles and users write: entries, messages, sections and the brief."""
