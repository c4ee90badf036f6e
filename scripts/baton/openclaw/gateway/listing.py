"""`check_status.py FILE`: one line for each session in `sessions_list` output."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from baton.base.console import FAILURE, GOOD, NOT_YET, Output, output
from baton.base.errors import BatonError, suggest
from baton.base.files import MIB, read_text
from baton.base.text import clip, fit, one_line
from baton.openclaw.gateway.history import Row, parse_rows, unwrap
from baton.replies import markers

TAIL = 120  # characters
_ADVICE = {
    "FAILED": "read the failed session's history for the cause.",
    "STALE": "a stale session has been silent for a while; read its history before you send again.",
    "RUNNING": "wait; a slow agent has not failed.",
    "IDLE": "an idle session shows no marker. List with messageLimit, or read its history.",
    "DONE": "collect the results.",
}


def summarise(source: str, wanted: Sequence[str], recent_minutes: float, as_json: bool) -> Output:
    lines = [_describe(row, time.time(), recent_minutes) for row in _choose(_read(source), wanted)]
    statuses = {line["status"] for line in lines}
    advice = next((text for status, text in _ADVICE.items() if status in statuses), "nothing is running.")
    plain = filter(
        None, (f"Sessions: {len(lines)}", clip("\n".join(map(_plain, lines)), 7000), f"Next: {advice}")
    )
    unfinished = statuses & {"RUNNING", "STALE"} or (wanted and statuses != {"DONE"})
    status = FAILURE if "FAILED" in statuses else NOT_YET if unfinished else GOOD
    return output(as_json, {"count": len(lines), "rows": lines}, *plain, status=status)


def _read(source: str) -> list[Row]:
    text, cause = read_text(source, "sessions_list output", 8 * MIB).strip(), ""
    if text.startswith("```"):  # as copied from a chat
        text = text.partition("\n")[2].removesuffix("```")
    try:
        rows = parse_rows(unwrap(text))
    except (ValueError, RecursionError) as error:
        rows, cause = None, f" (bad JSON: {error})"
    if rows is None:
        raise BatonError(
            f"{'stdin' if source == '-' else source} is not sessions_list output{cause}. Give the tool's "
            'whole result, which has a "sessions" list, or name a run\'s folder.'
        )
    return rows


def _choose(rows: list[Row], wanted: Sequence[str]) -> list[Row]:
    """By session key, label or agent id."""
    chosen: dict[str, Row] = {}
    for name in wanted:
        text = name.strip().lower()
        found = [row for row in rows if text in (row.key.lower(), row.label.lower())]
        found = found or [row for row in rows if row.key.lower().startswith(f"agent:{text}:")]
        if not found:
            raise BatonError(
                f"no session is called {name[:80]!r}. {suggest(name, (row.key for row in rows))}"
            )
        chosen.update((row.key, row) for row in found)
    return list(chosen.values()) if wanted else rows


def _describe(row: Row, now: float, recent_minutes: float) -> dict[str, Any]:
    age = max(0.0, now - row.updated) / 60 if row.updated else None
    said = [message.text for message in row.messages if message.text.strip() and not message.incoming]
    text = said[-1] if said else "" if row.messages else row.preview
    return {
        "key": row.key,
        "kind": row.kind,
        "updatedAgeMin": None if age is None else round(age, 1),
        "status": _status(row, age is not None and age <= recent_minutes),
        "tail": " ".join(one_line(text[-TAIL * 2 :], TAIL * 8).split())[-TAIL:],
    }


def _status(row: Row, recent: bool) -> str:
    if row.active:  # whatever marker it shows is from an earlier turn
        return "RUNNING" if recent else "STALE"
    last = row.messages[-1] if row.messages else None
    marker = markers.ending(last.text) if last and not last.incoming else None
    if row.failed or (last and last.failed) or (marker and marker.kind == markers.FAILED):
        return "FAILED"
    if marker and marker.kind == markers.DONE:
        return "DONE"
    if row.status or marker or not row.updated:
        return "IDLE"
    return "RUNNING" if recent else "STALE"  # with no status, only its age says anything


def _plain(line: dict[str, Any]) -> str:
    age = "?" if line["updatedAgeMin"] is None else f"{line['updatedAgeMin']:.0f}"
    return f"{fit(line['status'], 8)}{one_line(line['key'], 100)} · {age} min · {line['tail']}".rstrip(" ·")
