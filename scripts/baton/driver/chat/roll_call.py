"""The lines under an answer: what each agent concluded, and what is missing and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from baton.base.stored import record
from baton.core.store.model import Task, Verdict
from baton.core.store.run import Run
from baton.core.work import answer
from baton.core.work.results import result_text
from baton.driver.chat.quoting import fitting, phrase, sentences, size
from baton.driver.chat.words import say
from baton.replies import conclusion, labels
from baton.report import facts

DONE, MISSING = "✓", "✗"
LINE_BYTES, CAUSE_BYTES, BATCH_BYTES = 360, 700, 2_400
MAX_LINES, MAX_REPEATING = 12, 6  # more results are a batch; so are fewer, if an agent has several
MAX_EXCEPTIONS, MAX_CAUSES, MAX_NAMED = 5, 6, 10


def speakers(run: Run) -> list[Task]:
    """The results that get a line: the final ones, and all those of an agent that has no final one."""
    finals = answer.final_results(run)
    ids, agents = {task.id for task in finals}, {task.agent for task in finals}
    done = (task for task in answer.work(run) if task.state == "done")
    return [task for task in done if task.id in ids or task.agent not in agents]


def results(run: Run, tasks: Sequence[Task], given: answer.Answer | None) -> list[str]:
    """`given` is the answer that stands above these lines. Without one they must carry the findings."""
    repeats = len({task.agent for task in tasks}) < len(tasks)
    if len(tasks) > (MAX_REPEATING if repeats else MAX_LINES):
        return _batch(run, tasks, is_summed_up=bool(given))
    lines, flagged = [], {flag.task for flag in answer.flags(run)}
    for task in tasks:
        is_above = given and given.task == task
        words = "" if is_above else _gist(run, task, whole_if_short=not given)
        is_named = len(task.choice) > 1 and [one for one in task.choices if one in words] == [task.choice]
        words = " · ".join(filter(None, ["" if is_named else task.choice, words, *_delivery(run, task)]))
        words = words or (say(run.lang, "above") if is_above and len(tasks) > 1 else "")
        # Beside an agent a tick says that it has finished. Beside an item it would say that all is well.
        mark = answer.FLAG_MARK if task.item and task.id in flagged else DONE
        lines.append(_line(run, mark, answer.whose(run, task), words))
    return lines


def gaps(run: Run, missing: Sequence[answer.Missing]) -> list[str]:
    """One line for each agent and cause."""
    groups: dict[tuple[str, str], list[Task]] = {}
    for task, why in missing:
        cause = sentences(phrase(conclusion.of(why)), CAUSE_BYTES) or say(run.lang, "see_document")
        groups.setdefault((task.agent, cause), []).append(task)
    lines = [_line(run, MISSING, _who_lacks(run, tasks), cause) for (_, cause), tasks in groups.items()]
    rest = sum(map(len, list(groups.values())[MAX_CAUSES:]))
    return [
        *lines[:MAX_CAUSES],
        *([f"{MISSING} {say(run.lang, 'more_missing', count=rest)}"] if rest else []),
    ]


def _who_lacks(run: Run, tasks: Sequence[Task]) -> str:
    if len(tasks) == 1:
        return answer.whose(run, tasks[0])
    subjects = [answer.subject(run, task) for task in tasks] if len(tasks) <= MAX_NAMED else [""]
    which = (
        say(run.lang, "comma").join(subjects) if all(subjects) else say(run.lang, "items", count=len(tasks))
    )
    return f"{run.name_of(tasks[0].agent)} · {which}"


def _line(run: Run, mark: str, who: str, words: str) -> str:
    return f"{mark} {phrase(who)}{say(run.lang, 'colon')}{words}" if words else f"{mark} {phrase(who)}"


def _gist(run: Run, task: Task, whole_if_short: bool) -> str:
    text = result_text(run, task)
    whole = phrase(labels.without(text, labels.FLAG)) if whole_if_short and not task.choices else ""
    if whole and size(whole) <= LINE_BYTES and not any(mark in text for mark in ("#", "|", "```")):
        return whole
    return sentences(phrase(conclusion.of(text)), LINE_BYTES) or say(run.lang, "see_document")


def _delivery(run: Run, task: Task) -> list[str]:
    """Where its promised output is, and how its review went."""
    parts = [facts.output_line(run, task)] if task.output else []
    if task.instead_of:
        parts.append(say(run.lang, "instead_of", names=phrase(answer.names(run, task.instead_of))))
    reviews = [record(Verdict, fields) for fields in task.verdicts if fields["gate"] == "review"]
    if reviews:
        key = "reviewed" if reviews[-1].passed and not reviews[-1].overruled else "overruled"
        key = "revised" if key == "reviewed" and not all(one.passed for one in reviews) else key
        parts.append(say(run.lang, key, name=phrase(run.name_of(reviews[-1].by))))
    return parts


def _batch(run: Run, tasks: Sequence[Task], is_summed_up: bool) -> list[str]:
    """The count, and the results that differ from the rest.

    An agent may forget its FLAG line and a summary may fail or overlook it, so this goes by the words alone.
    """
    lang, gists = run.lang, {task.id: _gist(run, task, whole_if_short=True) for task in tasks}
    findings = {task.id: _without_subject(gists[task.id], task) for task in tasks}
    usual, count = Counter(findings.values()).most_common(1)[0]
    is_usual = count > 2 and usual != say(lang, "see_document")
    others = [task for task in tasks if not is_usual or findings[task.id] != usual]
    flagged = {flag.task for flag in answer.flags(run)} & set(gists)
    if is_summed_up:
        others = [task for task in others if task.id not in flagged]
        others = others if is_usual and len(others) <= MAX_EXCEPTIONS else []
    rarity = _rarity(list(findings.values()))
    others.sort(key=lambda task: -rarity[findings[task.id]])
    lines = fitting((f"- {_named(run, task, gists[task.id])}" for task in others), BATCH_BYTES)
    if len(lines) < len(others):
        lines.append(f"- {say(lang, 'more_unread', count=len(others) - len(lines))}")
    if is_usual and not is_summed_up:
        lines.append(f"- {say(lang, 'alike', count=count, text=usual)}")
    noted = say(lang, "with_findings", count=len(flagged)) if flagged else ""
    return [f"{DONE} {_count(run, tasks)}{noted}", *lines, *([""] if lines else [])]


def _count(run: Run, tasks: Sequence[Task]) -> str:
    shares = Counter(task.agent for task in tasks)
    if len(shares) > MAX_REPEATING:
        return say(run.lang, "batch_of_many", count=len(tasks), agents=len(shares))
    each = say(run.lang, "comma").join(
        f"{phrase(run.name_of(name))} {count}" for name, count in shares.items()
    )
    each = phrase(run.name_of(tasks[0].agent)) if len(shares) == 1 else each
    handed = [task.instead_of[0] for task in tasks if task.instead_of]
    if handed:
        each += say(run.lang, "taken_over", count=len(handed), names=phrase(answer.names(run, handed)))
    return say(run.lang, "batch_of_one" if len(shares) == 1 else "batch", count=len(tasks), shares=each)


def _named(run: Run, task: Task, gist: str) -> str:
    return gist + say(run.lang, "by", name=phrase(answer.whose(run, task, gist)))


def _without_subject(gist: str, task: Task) -> str:
    """ "Store 3: all is well" without "Store 3", if its task names that. Then like findings are equal."""
    subject, colon, rest = gist.replace("：", ":", 1).partition(":")
    asked = "".join(f"{task.title}{task.prompt}".casefold().split())
    return rest.strip() if colon and "".join(subject.casefold().split()) in asked else gist


def _rarity(findings: Sequence[str]) -> dict[str, float]:
    """How little of each finding's wording the others share."""
    pairs = {finding: set(zip(finding, finding[1:])) for finding in findings}
    seen = Counter(pair for finding in findings for pair in pairs[finding])
    return {finding: sum(1 / seen[pair] for pair in own) for finding, own in pairs.items()}
