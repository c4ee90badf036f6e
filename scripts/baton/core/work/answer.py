"""What a plan's run gives the user: its final results, its flags, its answer, and what is missing.

The chat's message, the documents and the run object are all laid out from these. A playbook words its own
ending, so its run has neither flags nor an answer.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple, Optional

from baton.base.patterns import pattern
from baton.base.stored import State, Stored
from baton.base.words import Words
from baton.core.step.scheduler import downstream
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.results import result_text
from baton.core.work.secrets import hide
from baton.replies import labels

FLAG_MARK = "⚠"
SUBJECT_BYTES = 48

say = Words(
    {
        "whose": (" ({names})", "（{names}）"),
        "comma": (", ", "、"),
        "not_started": (
            "Not started, as it needs the result of {names}.",
            "要等{names}的结果，所以没有开始。",
        ),
        "stopped": ("Stopped before it had finished.", "还没做完就停止了。"),
        "no_result": ("It gave no result.", "没有给出结果。"),
    }
).say

_ONE_CITATION = r"[\[【(（]\s?F\d{1,5}(?:\s?[,，、;/~–-]\s?F?\d{1,5}){0,50}\s?[\]】)）]"
_CITATIONS = pattern(rf" ?{_ONE_CITATION}(?:[ ,，、]{{0,2}}{_ONE_CITATION})*")


class Flag(NamedTuple):
    id: str  # F1, F2...
    task: str
    agent: str
    text: str


class Answer(NamedTuple):
    body: str  # Markdown, as a model wrote it
    flags: Sequence[Flag]  # those that the body does not account for
    task: Optional[Task] = None  # the one final result, if that is the body


class Missing(NamedTuple):
    task: Task
    why: str  # in the run's language. The first line is enough for a chat.


class _Alike(NamedTuple):
    """What a run's tasks have in common."""

    tasks_of: dict[str, set[str]]  # their ids, by agent
    opening: int  # the characters with which all the prompts begin
    closing: int  # and end


class Summed(State):
    """The last summary, as it was written, and the `basis` that it was written from."""

    text = Stored("summary_text", "")
    basis = Stored("summary_basis", "")


def work(run: Run) -> list[Task]:
    """The tasks that the user asked for and still wants, in the plan's order."""
    return [task for task in run.work() if not (task.chore or task.dropped or task.set_aside)]


def final_results(run: Run) -> list[Task]:
    """The finished tasks that no finished task builds on."""
    done = [task for task in work(run) if task.state == "done"]
    built_on = {name for task in run.tasks.values() if task.state == "done" for name in task.after}
    return [task for task in done if task.id not in built_on]


def missing(run: Run) -> list[Missing]:
    """The tasks that will give no result unless the user steps in."""
    stopped = _stopped(run)
    return [Missing(task, _why_missing(run, task)) for task in work(run) if task.id in stopped]


def is_settled(run: Run) -> bool:
    """Whether all the results are in that can come: the run has ended, or only waits to hear of a retry."""
    out = (run.tasks[attempt.task] for attempt in run.ledger.open.values())
    if run.ended or run.asked or any(task.state == "running" and not task.owner for task in out):
        return bool(run.ended)
    stopped = _stopped(run)
    return all(task.state == "done" or task.id in stopped for task in work(run))


def _stopped(run: Run) -> set[str]:
    """The ids of the tasks that have stopped short of a result, and of those that wait for them."""
    roots = [
        task.id
        for task in work(run)
        if task.state in ("failed", "skipped", "cancelled") or task.asks in ("refused", "held")
    ]
    return {*roots, *(name for name in downstream(run.tasks, roots) if run.tasks[name].state == "waiting")}


def _why_missing(run: Run, task: Task) -> str:
    unfinished = [run.tasks[name] for name in task.after if run.tasks[name].state != "done"]
    if task.state in ("skipped", "waiting") and unfinished:
        return say(run.lang, "not_started", names=names(run, (other.agent for other in unfinished)))
    return hide(run, task.note) or say(run.lang, "stopped" if task.state == "cancelled" else "no_result")


def flags(run: Run) -> list[Flag]:
    """Numbered in the order of the tasks. An agent that failed may have found something before it did."""
    found: list[Flag] = []
    for task in [] if run.playbook_name else work(run):
        if task.state in ("done", "failed"):
            for text in labels.flags(result_text(run, task) or hide(run, task.note)):
                found.append(Flag(f"F{len(found) + 1}", task.id, task.agent, text))
    return found


def basis(run: Run) -> str:
    """A digest that changes whenever a result comes, goes or is replaced."""
    parts = [f"{task.id}:{task.version}:{task.attempt if task.state == 'done' else ''}" for task in work(run)]
    parts += [flag.text for flag in flags(run)]  # a citation means a flag by its number
    return f"{zlib.crc32(' '.join(parts).encode('utf-8', 'replace')):08x}"


def of_run(run: Run) -> Answer | None:
    """The summary, or else the one final result. None while there is neither."""
    if run.playbook_name or not is_settled(run):
        return None
    summed = Summed(run)
    if summed.text and summed.basis == basis(run):
        return _with_names(run, summed.text, flags(run))
    finals = final_results(run)
    body = result_text(run, finals[0]) if len(finals) == 1 else ""
    if not body:
        return None
    return Answer(readable(body), [flag for flag in flags(run) if flag.text not in body], finals[0])


def text(run: Run) -> str | None:
    """The whole answer, with every flag that it does not cite under it."""
    answer = of_run(run)
    if not answer:
        return None
    return "\n\n".join([answer.body, *(flag_line(run, flag) for flag in answer.flags)])


def flag_line(run: Run, flag: Flag) -> str:
    source = whose(run, run.tasks[flag.task], flag.text)
    return f"{FLAG_MARK} {flag.text}{say(run.lang, 'whose', names=source)}"


def whose(run: Run, task: Task, beside: str = "") -> str:
    """The agent's name. If it has several tasks, also which one, unless the text `beside` it says that."""
    name = run.name_of(task.agent)
    if run.playbook_name or _alike(run, run.ledger.revision).tasks_of.get(task.agent, set()) <= {task.id}:
        return name
    about = subject(run, task)
    return f"{name} · {about}" if about and (_own_words(run, task) or about) not in beside else name


def subject(run: Run, task: Task) -> str:
    """A few words that tell the task from the others, or nothing if it has none so short."""
    choices = _item_names(task) if task.item else (task.title, task.prompt, _own_words(run, task))
    short = (words for words in choices if 0 < len(words.encode("utf-8", "replace")) <= SUBJECT_BYTES)
    return " ".join(hide(run, next(short, "")).split()).rstrip("。.")


def _item_names(task: Task) -> list[str]:
    """An item may be a name with a description after it, a long path or a whole sentence."""
    name = re.split(r"[（(：，]|: |, | [-–—] |——", task.item)[0]
    opening = task.item.encode("utf-8", "replace")[: SUBJECT_BYTES - 3].decode("utf-8", "ignore")
    return [task.item, task.title, name, re.split(r"[/\\]", task.item)[-1], f"{opening}…"]


def _own_words(run: Run, task: Task) -> str:
    """The part of its prompt in which it differs from the other tasks, as "Leeds" in "Check Leeds today"."""
    if task.item:
        return task.item
    alike = _alike(run, run.ledger.revision)
    start, end = alike.opening, len(task.prompt) - alike.closing
    if start >= end:
        return ""
    while start and re.fullmatch(r"[A-Za-z0-9]{2}", task.prompt[start - 1 : start + 1]):  # whole words only
        start -= 1
    while re.fullmatch(r"[A-Za-z0-9]{2}", task.prompt[end - 1 : end + 1]):
        end += 1
    return task.prompt[start:end].strip()


@lru_cache(maxsize=1)
def _alike(run: Run, revision: int) -> _Alike:
    """Each line of a batch's answer asks for this, so it is worked out once for each state of the run."""
    prompts = [task.prompt for task in work(run)]
    opening = len(commonprefix(prompts))
    tasks_of: dict[str, set[str]] = {}
    for task in work(run):
        tasks_of.setdefault(task.agent, set()).add(task.id)
    return _Alike(tasks_of, opening, len(commonprefix([prompt[opening:][::-1] for prompt in prompts])))


def names(run: Run, agents: Iterable[str]) -> str:
    return say(run.lang, "comma").join(dict.fromkeys(map(run.name_of, agents)))


def readable(result: str) -> str:
    """A result for a person. Labels are there for code: `FLAG:` becomes a warning sign, `ITEM:` a bullet."""
    return _marked(_marked(result, labels.FLAG, FLAG_MARK), "(?-i:ITEM)", "-")


def _marked(result: str, label: str, mark: str) -> str:
    lines: list[str | None] = list(re.split(r"\r\n?|\n", result.lstrip("\ufeff")))
    shown: dict[int, list[str]] = {}
    for found in labels.find(result, label):
        for index in found.lines:
            lines[index] = None
        parts = shown.setdefault(found.lines.start, [found.before] if found.before.strip() else [])
        if not labels.says_nothing(found.value):
            parts.append(f"{mark} {found.value}")
    for index, parts in shown.items():
        lines[index] = "\n".join(parts) or None
    return "\n".join(line for line in lines if line is not None).strip()


def _with_names(run: Run, summary: str, known: Sequence[Flag]) -> Answer:
    """Turn each citation, such as [F1] or [F2-F4], into the names of those who raised the flags.

    A name says nothing where the paragraph is about that agent, or where one agent did all the work.
    """
    cited: set[Flag] = set()
    everyone = {run.name_of(task.agent) for task in work(run)}

    def whose(citation: re.Match[str]) -> str:
        spans = re.findall(r"(\d+)(?:\s?[~–-]\s?F?(\d+))?", citation[0])
        meant = [flag for first, last in spans for flag in known[int(first) - 1 : int(last or first)]]
        if not meant:  # "(F5)" may be a key on the keyboard
            return citation[0]
        cited.update(meant)
        sources = {run.name_of(flag.agent) for flag in meant}
        paragraph = citation.string[max(citation.start() - 600, 0) : citation.start()].rpartition("\n")[2]
        if len(everyone) == 1 or sources == _last_named(paragraph, everyone, len(sources)):
            return ""
        return say(run.lang, "whose", names=names(run, (flag.agent for flag in meant)))

    body = _CITATIONS.sub(whose, readable(hide(run, summary)))
    return Answer(body, [flag for flag in known if flag not in cited])


def _last_named(text: str, known: Iterable[str], count: int) -> set[str]:
    """The last `count` agents that the text names."""
    anyone = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    named = re.findall(rf"(?<![A-Za-z0-9])(?:{anyone})(?![A-Za-z0-9])", text)
    return set(list(dict.fromkeys(reversed(named)))[:count])
