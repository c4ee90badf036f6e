"""How a project run stands: its stories, who has the work, and the handoffs so far."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Any

from baton.base.shell import command
from baton.base.text import one_line
from baton.base.words import say as say_state
from baton.core.store.run import Run
from baton.driver.advice import from_chat
from baton.playbooks.project import documents, gates
from baton.playbooks.project.state import PLANNING_FLOWS, ProjectState
from baton.playbooks.project.stories import read_stories
from baton.playbooks.project.story_file import DONE
from baton.playbooks.project.turns import notes, taken, turn_of
from baton.playbooks.project.words import say
from baton.report import facts
from baton.report.status import attach_command


def status(run: Run) -> dict[str, Any]:
    stories, state = _stories(run), ProjectState(run)
    return {
        "project": state.path,
        "flow": state.flow,
        "session": state.session,
        "stories": stories,
        "tests": {"command": state.test, "passed": gates.tests_passed(run)} if state.test else None,
        "plans_commit": state.plans_commit or None,
        "smoke_tests": _smoke_tests(run, stories),
        "holder": _holder(run),
        "handoffs": _handoffs(run),
        "warnings": [*facts.warnings(run), *_warnings(run, stories)],
        "conflicts": conflicts(run.lang, stories),
    }


def sections(run: Run) -> list[tuple[str, list[str]]]:
    now, lang, state = status(run), run.lang, ProjectState(run)
    is_planned = run.state == "done" and state.flow in ("plan", "iterate") and not state.then_develop
    develop = command("orchestrate", "project", "develop", state.project, *from_chat("--detach"))
    held = now["holder"]
    holder = [held["role"], held["command"], say_state(lang, held["state"])] if held else []
    lines: dict[str, list[str]] = {
        "warnings": [*_warnings(run, now["stories"]), *now["conflicts"]],
        "holder": [" · ".join(holder)] if holder else [],
        "tests": _test_lines(run),
        "kept": list(state.kept),
        "replaced": [str(path) for path in documents.replaced(state.project, run.folder / documents.COPIES)],
        "plans": _plans_lines(run),
        "stories": story_lines(now["stories"]),
        "handoffs": [_handoff_line(lang, handoff) for handoff in now["handoffs"]],
        "watch": [attach_command(run, state.session)] if state.session and not run.ended else [],
        "then": [develop] if is_planned else [],
        "smoke": [*smoke_offers(run), *(offer["command"] for offer in now["smoke_tests"][-1:])],
    }
    return [(say(lang, key), found) for key, found in lines.items()]


def _plans_lines(run: Run) -> list[str]:
    state = ProjectState(run)
    if state.plans_error:
        return [say(run.lang, "plans_uncommitted", why=state.plans_error)]
    return [say(run.lang, "plans_committed", commit=state.plans_commit[:7])] if state.plans_commit else []


def smoke_offers(run: Run) -> list[str]:
    return [say(run.lang, "epic_passed", epic=offer["epic"]) for offer in _smoke_tests(run, _stories(run))]


def _smoke_tests(run: Run, stories: list[dict[str, Any]]) -> list[dict[str, str]]:
    """An offer for each epic whose stories the relay has taken through qa.

    Stories are written one at a time, so an epic is whole only once the relay has ended or begun another.
    """
    relayed = [turn_of(task).story for task in taken(run) if turn_of(task).kind == "relay"]
    epics = [story.partition(".")[0] for story in relayed if re.match(r"[1-9]\d*\.", story)]  # 0 holds bugs
    offers = []
    for epic in dict.fromkeys(epics):
        is_whole = run.state == "done" or epic != epics[-1]
        if is_whole and all(story["passed"] for story in stories if story["id"].startswith(f"{epic}.")):
            words = ("project", "smoke-test", ProjectState(run).project, epic, *from_chat("--detach"))
            offers.append({"epic": epic, "command": command("orchestrate", *words)})
    return offers


def _test_lines(run: Run) -> list[str]:
    state = ProjectState(run)
    if state.test:
        key = {None: "tests_pending", True: "tests_passed", False: "tests_failed"}[gates.tests_passed(run)]
        return [say(run.lang, key, command=one_line(state.test, 200))]
    builds = state.then_develop or state.flow not in PLANNING_FLOWS
    return [say(run.lang, "tests_none")] if builds else []


def _handoff_line(lang: str, handoff: dict[str, Any]) -> str:
    at = time.strftime("%H:%M:%S", time.localtime(handoff["at"]))
    held = "" if handoff["delivered"] else f" ({say(lang, 'held')})"
    return f"{at} {handoff['from']} → {handoff['to']}: {one_line(handoff['command'], 120)}{held}"


def story_lines(stories: list[dict[str, Any]]) -> list[str]:
    return [" · ".join(filter(None, (story["id"], story["status"], story["title"]))) for story in stories]


def conflicts(lang: str, stories: list[dict[str, Any]]) -> list[str]:
    found = {story["id"]: story["conflict"] for story in stories if story["conflict"]}
    return [say(lang, "conflict", story=story, sources=sources) for story, sources in found.items()]


def filed_stories(project: Path, by_qa: dict[str, bool], others: bool = True) -> list[dict[str, Any]]:
    """The stories on disk. `others` says whether a Done story that the run has not worked on has passed."""
    return [
        {**story._asdict(), "passed": story.status == DONE and by_qa.get(story.id, others)}
        for story in read_stories(project)
    ]


def _holder(run: Run) -> dict[str, Any] | None:
    for task in () if run.ended else taken(run):
        if task.state != "done" and not task.dropped:
            about = {"command": one_line(task.prompt, 200), "story": turn_of(task).story or None}
            return {"role": task.agent, "task": task.id, "state": task.state, **about}
    return None


def _handoffs(run: Run) -> list[dict[str, Any]]:
    return [
        {
            "at": notes(task).at,
            "from": turn_of(task).sender,
            "to": task.agent,
            "command": task.prompt,
            "task": task.id,
            "delivered": any(attempt.phase != "sending" for attempt in run.attempts(task.id)),
        }
        for task in taken(run)
        if turn_of(task).sender
    ]


def _passed_by_qa(run: Run) -> dict[str, bool]:
    """For each story worked on in this run: whether its last turn was one that qa finished."""
    turns = ((turn_of(task), task.state) for task in taken(run))
    return {
        turn.story: turn.role == "qa" and state == "done"
        for turn, state in turns
        if turn.story and not turn.command.startswith("*draft")
    }


def _stories(run: Run) -> list[dict[str, Any]]:
    by_qa = _passed_by_qa(run)
    filed = filed_stories(ProjectState(run).project, by_qa, gates.tests_passed(run) is not False)
    known = {story["id"] for story in filed}
    missing = {"title": "", "status": say(run.lang, "no_file"), "path": None, "conflict": ""}
    return filed + [
        {"id": story_id, **missing, "passed": by_qa[story_id]} for story_id in by_qa if story_id not in known
    ]


def falls_short(run: Run) -> bool:
    """Whether the run is done, and yet its work is not."""
    return bool(_warnings(run, _stories(run)))


def _brief_is_newer(run: Run) -> bool:
    """Whether the user has edited the brief since pm read it, in a run that only planned."""
    state = ProjectState(run)
    return not state.then_develop and state.planned_from not in ("", documents.brief_digest(state.project))


def _warnings(run: Run, stories: list[dict[str, Any]]) -> list[str]:
    lang, flow = run.lang, ProjectState(run).flow
    if run.state != "done":
        return []
    if flow == "plan" and _brief_is_newer(run):
        return [say(lang, "brief_changed")]
    if flow == "change" and len(run.tasks) == 1:
        return [say(lang, "not_routed")]
    if not any(turn_of(task).kind == "relay" for task in run.tasks.values()):
        epic = f"{ProjectState(run).request}." if flow == "smoke-test" else ()
        worked_on = _passed_by_qa(run)
        stories = [story for story in stories if story["id"] in worked_on or story["id"].startswith(epic)]
    elif not stories:
        return [say(lang, "no_stories")]
    reasons = {DONE: say(lang, "unreviewed")}
    return [say(lang, "left_failing")] * (gates.tests_passed(run) is False) + [
        say(lang, "not_passed", story=story["id"], why=reasons.get(story["status"], story["status"]))
        for story in stories
        if not story["passed"]
    ]
