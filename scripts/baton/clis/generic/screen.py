"""Any program that reads lines. It is never recognised, only asked for."""

from __future__ import annotations

from baton.terminal.profile import Profile


class Generic(Profile):
    name = "generic"
    reads_lines = True
    enter_delay = 0.1
    permissions = {"ask": [], "edits": [], "auto": [], "all": []}


PROFILE = Generic()
