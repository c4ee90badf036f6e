"""A run together with its next step, for a program or for a reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from baton.base.console import Output, json_output
from baton.core.playbook import Playbook
from baton.core.store.run import Run
from baton.driver.advice import next_step
from baton.report.status import exit_status, run_object, status_text


def run_fields(run: Run, playbook: Playbook, lines: Sequence[str] = ()) -> dict[str, Any]:
    """The run object. `lines` take the place of the usual next step."""
    return {**run_object(run, playbook), "calls": [], "next": "\n".join(lines) or next_step(run)}


def show(
    run: Run, playbook: Playbook, as_json: bool, lines: Sequence[str] = (), results: bool | None = None
) -> Output:
    if as_json:
        return json_output(run_fields(run, playbook, lines), exit_status(run))
    return Output(status_text(run, playbook, lines or [next_step(run)], results), exit_status(run))
