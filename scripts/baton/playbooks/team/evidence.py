"""A spec's deliverables and success criteria one by one, each with what shows that it is met."""

from __future__ import annotations

import re
from collections.abc import Iterator

from baton import git
from baton.base import words
from baton.base.errors import BatonError, suggest
from baton.base.text import one_line
from baton.core.store.run import Run
from baton.keys.repo import facts as code
from baton.keys.repo.facts import Branch
from baton.keys.repo.state import branch_of_run, work_of
from baton.playbooks.team import runners
from baton.playbooks.team.model import Evidence, Project, TeamState, notes, short_id, work
from baton.playbooks.team.spec import lists_of
from baton.playbooks.team.words import say

_BULLET = re.compile(
    r"( *)(?:[-+•*] +(?:\[[ xX]\] +)?|\d{1,3}(?:[.)] +|[、．] *)|[一二三四五六七八九十]+、 *)"
)


def items(project: Project) -> dict[str, str]:
    """By label: D1, D2... for the deliverables, and S1, S2... for the success criteria."""
    _, deliverables, success = lists_of(project.spec)
    parts = (("D", deliverables), ("S", success))
    return {f"{letter}{n}": text for letter, part in parts for n, text in enumerate(_entries(part), 1)}


def _entries(section: str) -> list[str]:
    """The outermost entries of a list, each with all that stands under it. With no list, each line."""
    lines = [line for line in section.expandtabs(4).split("\n") if re.search(r"[^\W_]", line)]
    lines = [line for line in lines if not line.startswith("#")] or lines
    bullets = [_BULLET.match(line) for line in lines]
    outermost = min((len(bullet[1]) for bullet in bullets if bullet), default=None)
    entries: list[str] = []
    for line, bullet in zip(lines, bullets):
        if bullet and len(bullet[1]) == outermost:
            entries.append(line[bullet.end() :])
        elif outermost is None:
            entries.append(line.strip())
        elif entries:
            entries[-1] += f" {line.strip()}"
    return entries


def labels(project: Project, given: list[str]) -> list[str]:
    """The labels in arguments such as `d1,S2`."""
    known, names = items(project), re.findall(r"[^\s,，、]+", " ".join(given).upper())
    for name in names:
        if name not in known:
            raise BatonError(
                f"the spec has no deliverable or criterion {name[:20]!r}. {suggest(name, known)}"
            )
    return list(dict.fromkeys(names))


def record(run: Run, project: Project, label: str, by: str, text: str, is_met: bool) -> None:
    state, commit = TeamState(run), git.head(project.repo, branch_of_run(run, project.name))
    state.evidence = {**state.evidence, f"{project.name} {label}": Evidence(by, text, is_met, commit)}


def findings(run: Run, project: Project, branch: Branch) -> Iterator[tuple[str, list[str]]]:
    """Each item with its evidence: what git and the tests show, and then the PM's word, marked as such."""
    for label, text in items(project).items():
        found = [*_from_tests(run, project, text, branch), *_from_tasks(run, project, label, branch)]
        said = TeamState(run).evidence.get(f"{project.name} {label}")
        if said:
            key = "evidence_met" if said.is_met else "evidence_unmet"
            found.append(say(run.lang, key, by=said.by, text=one_line(said.text, 600)))
            if said.commit != branch.tip:
                found.append(say(run.lang, "evidence_old", commit=said.commit[:7]))
        yield f"{label} {one_line(text, 300)}", found or [say(run.lang, "no_evidence")]


def unmet(run: Run, project: Project) -> Iterator[str]:
    """Every task can be done and the spec still not be met, so these lines go with the branch's own."""
    for label, text in items(project).items():
        said = TeamState(run).evidence.get(f"{project.name} {label}")
        if said and not said.is_met:
            why = say(run.lang, "evidence_unmet", by=said.by, text=one_line(said.text, 300))
            yield f"{label} {one_line(text, 120)} · {why}"


def _from_tests(run: Run, project: Project, text: str, branch: Branch) -> Iterator[str]:
    """For a criterion that names the test command itself."""
    steps = set(re.split(r" *(?:&&|\n) *", project.test))
    named = set(filter(None, re.split(r" *(?:&&|\n) *", runners.mentioned(text))))
    if branch.checked and (f"`{project.test}`" in text or (named and named <= steps)):
        yield say(run.lang, "tests_passed" if branch.passed else "tests_failed", commit=branch.tip[:7])


def _from_tasks(run: Run, project: Project, label: str, branch: Branch) -> Iterator[str]:
    for task in work(run, project.name):
        if label in notes(run, task).serves and not task.dropped:
            if code.is_in(run, task, branch):
                files = code.listed(work_of(run, task).change.files, 5)
                yield say(run.lang, "evidence_task", task=short_id(task), files=files)
            else:
                yield say(
                    run.lang, "evidence_task_out", task=short_id(task), state=words.say(run.lang, task.state)
                )
