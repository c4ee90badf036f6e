"""What the user reads in the chat: a run's outcome, and its questions. Both are written for a phone.

A script job posts these as they are. On the other routes a model is given them to pass on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from baton.base.text import printable
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.core.work.secrets import hide
from baton.driver.advice import others_for_failed
from baton.driver.chat import attachments, channels, quoting, roll_call
from baton.driver.chat.quoting import fitting, phrase, size
from baton.driver.chat.state import Chat
from baton.driver.chat.words import say
from baton.keys import summary
from baton.openclaw.host import Host
from baton.replies import conclusion
from baton.report import facts
from baton.report.sharing import title_of
from baton.report.status import Attached, attachment

# A text up to WHOLE_BYTES is given whole. Of a longer one, the chat gets only the opening.
WHOLE_BYTES, OPENING_BYTES = 4_800, 1_500
TRIES_WITH_FILES = 2  # a file may be why a job's message does not go out, so later tries only name them
FLAG_BYTES, SECTION_BYTES, MAX_QUESTIONS = 3_600, 2_400, 5
_WIDE_TABLE = r"(?m)^(?:\| ?:?-+:? ?){5,}"  # as a block of code, five columns are more than a phone shows


class Message(NamedTuple):
    text: str
    files: Sequence[Path] = ()  # those that OpenClaw will attach; the text names the others

    def with_media(self) -> str:
        return "\n".join([self.text, *attachments.media_lines(self.files)])


def has_outcome(run: Run) -> bool:
    """Whether a run that only waits to hear of a retry has results that the user is yet to get."""
    if run.ended or run.playbook_name or not answer.is_settled(run) or summary.is_under_way(run):
        return False
    return bool(run.questions() and untold(run))


def has_had_ending(run: Run) -> bool:
    chat = Chat(run)
    return chat.told_end == run.ended_at or (chat.stopping and run.state == "cancelled")


def note_told(run: Run) -> None:
    if not run.playbook_name:
        Chat(run).told_results = [_mark(task) for task in answer.work(run) if task.state == "done"]


def outcome(engine: Engine, host: Host, is_reply: bool = False) -> Message:
    """What came of the run, without the results that the user has had before.

    `is_reply` says that it goes out in a turn that the user began.
    """
    if not engine.run.ended:  # the engine writes the document only for a new question, and at the end
        engine.write_report(engine.run, engine.hooks)
        engine.hooks.reported()
    draft = _Draft(engine)
    if engine.run.playbook_name:
        draft.add_playbooks_ending()
    else:
        draft.add_plans_outcome()
    return draft.finish(host, is_reply)


def asking(
    engine: Engine, questions: Sequence[Question], host: Host, is_reply: bool = False, again: bool = False
) -> Message:
    draft = _Draft(engine)
    draft.parts.append(headline(engine.run, say(engine.run.lang, "reminder" if again else "needs_you")))
    draft.add_questions(questions)
    return draft.finish(host, is_reply)


def headline(run: Run, standing: str) -> str:
    goal = title_of(phrase(hide(run, run.goal)))
    return say(run.lang, "colon").join(filter(None, [goal, standing]))


def _mark(task: Task) -> str:
    return f"{task.id}:{task.attempt}"


def untold(run: Run) -> list[Task]:
    told = set(Chat(run).told_results)
    return [task for task in answer.work(run) if task.state == "done" and _mark(task) not in told]


class _Draft:
    """A message's paragraphs and files, as they are put together."""

    def __init__(self, engine: Engine) -> None:
        self.run, self.hooks, self.lang = engine.run, engine.hooks, engine.run.lang
        self.channel = channels.of_run(engine.run)
        self.parts: list[str] = []
        self.files: list[Path] = []
        self.needs_document = False

    def finish(self, host: Host, is_reply: bool) -> Message:
        run = self.run
        document = [Path(attachment(run))] if self.needs_document else []
        room = self.channel.room_for_files("\n\n".join(self.parts), is_reply)
        if Chat(run).failed_posts >= TRIES_WITH_FILES and not is_reply:
            room = 0
        attached, named = attachments.split(run, host, [*document, *self.files], room)
        if named:
            self.parts.append(f"{say(self.lang, 'not_attached')}\n{attachments.listing(run, named)}")
        return Message(quoting.inert("\n\n".join(filter(None, map(str.strip, self.parts)))), attached)

    def add_plans_outcome(self) -> None:
        run = self.run
        fresh, missing = untold(run), answer.missing(run)
        done = [task for task in answer.work(run) if task.state == "done"]
        new_ids = {task.id for task in fresh}
        old_ids = {task.id for task in done} - new_ids
        given = answer.of_run(run)
        if not fresh or (given and given.task and given.task.id not in new_ids):
            given = None
        # One agent's result must not be taken for the answer of all, when the others' are missing.
        if not given or (given.task and missing) or run.state == "cancelled":
            self._add_headline(self._standing(bool(done), bool(missing)))
        flags = self._add_answer(given) if given else answer.flags(run)
        if not given and fresh and summary.has_failed(run):
            self.parts.append(say(self.lang, "not_summed_up"))
        self._add_flags([flag for flag in flags if flag.task not in old_ids])
        self._add_sections()
        lines = roll_call.results(
            run, [task for task in roll_call.speakers(run) if task.id in new_ids], given
        )
        if fresh and old_ids:
            lines.append(f"{roll_call.DONE} {say(self.lang, 'as_before', count=len(old_ids))}")
        self.parts.append("\n".join([*lines, *self._gaps(missing)]))
        self.needs_document |= bool(fresh) and not (given and given.task and len(done) == 1)
        self.files += (path for task in fresh for path in results.artifacts(run, task))

    def add_playbooks_ending(self) -> None:
        """A playbook says what came of it in its sections, and has far too many turns for a line each."""
        run = self.run
        done = [task for task in answer.work(run) if task.state == "done"]
        failed = [gap for gap in answer.missing(run) if gap.task.state == "failed" and run.state == "failed"]
        self._add_headline(self._standing(bool(done), run.state == "failed"))
        self._add_sections()
        # A team ends with its manager's word on all the work.
        closing = [task for task in run.tasks.values() if task.state == "done" and not task.owner]
        closing = closing[-1:] if closing and closing[-1].chore else done[-1:]
        last = [] if Attached(run).name else roll_call.results(run, closing, None)
        self.parts.append("\n".join([*last, *self._gaps(failed)]))
        self.needs_document = True
        self.files += (path for task in done for path in results.artifacts(run, task))

    def add_questions(self, questions: Sequence[Question]) -> None:
        run = self.run
        # Tasks that could not be done for one cause, such as an empty balance, make one line.
        keys = {question.task for question in questions if question.kind == "refused"}
        gaps = [gap for gap in answer.missing(run) if gap.task.id in keys]
        others = [question for question in questions if question.task not in {gap.task.id for gap in gaps}]
        self.parts.append("\n".join(self._gaps(gaps)))
        for question in others[:MAX_QUESTIONS]:
            self._add_question(question, WHOLE_BYTES // min(len(others), 3))
        if others[MAX_QUESTIONS:]:
            self._leave_to_document("more_questions", count=len(others) - MAX_QUESTIONS)

    def _standing(self, has_results: bool, has_gaps: bool) -> str:
        if self.run.state == "cancelled":
            return "stopped"
        return "all_done" if not has_gaps else "partly_done" if has_results else "not_done"

    def _add_headline(self, key: str) -> None:
        self.parts.append(headline(self.run, say(self.lang, key)))

    def _add_answer(self, given: answer.Answer) -> Sequence[answer.Flag]:
        """Returns the flags that what was added does not account for."""
        run = self.run
        author = run.name_of(given.task.agent) if given.task else say(self.lang, "the_summary")
        if size(given.body) <= WHOLE_BYTES and len(given.body) <= self.channel.chars:
            self.needs_document |= not self.channel.tables and bool(re.search(_WIDE_TABLE, given.body))
            self.parts.append(quoting.block(run, given.body, author))
            return given.flags
        shown = _opening(given.body)
        self.parts.append(quoting.block(run, shown, author))
        self._leave_to_document("too_long")
        return [flag for flag in answer.flags(run) if flag.text not in shown]

    def _add_flags(self, flags: Sequence[answer.Flag]) -> None:
        """A flag that is a page long must not crowd out the others, so each is tried by itself."""
        lines: list[str] = []
        room = FLAG_BYTES
        for flag in flags:
            text = phrase(flag.text)
            if size(text) <= room:
                lines.append(answer.flag_line(self.run, flag._replace(text=text)))
                room -= size(lines[-1])
        self.parts.append("\n".join(lines))
        if len(lines) < len(flags):
            self._leave_to_document("more_flags", count=len(flags) - len(lines))

    def _add_sections(self) -> None:
        """A hook's notices are the part of its sections that is meant for the chat, and are never cut."""
        notices = [hide(self.run, line) for line in self.hooks.notices()]
        self.parts.append(printable("\n".join(notices)))
        sections = facts.sections(self.run, self.hooks, for_chat=True)
        sections = [(title, lines) for title, lines in sections if set(notices).isdisjoint(lines)]
        for title, lines in sections:
            shown = fitting((f"- {phrase(line)}" for line in lines), max(SECTION_BYTES // len(sections), 800))
            if len(shown) < len(lines):
                shown.append(f"- {say(self.lang, 'more_lines', count=len(lines) - len(shown))}")
                self.needs_document = True
            self.parts.append("\n".join([f"**{phrase(title)}**", *shown]))

    def _gaps(self, missing: Sequence[answer.Missing]) -> list[str]:
        """What is missing and why, and then what the user can say."""
        lines = roll_call.gaps(self.run, missing)
        self.needs_document |= any(say(self.lang, "see_document") in line for line in lines)
        if not lines or self.run.state == "cancelled":
            return lines
        again = say(self.lang, "try_again" if self.run.ended else "mend_or_drop")
        return [*lines, again + self._or_hand_over(others_for_failed(self.run))]

    def _or_hand_over(self, agents: Sequence[str]) -> str:
        names = say(self.lang, "or").join(phrase(self.run.name_of(agent)) for agent in agents)
        return say(self.lang, "or_hand_over", names=names) if names else ""

    def _add_question(self, question: Question, limit: int) -> None:
        run, text = self.run, hide(self.run, question.text)
        task = run.tasks.get(question.task)
        if task and question.kind == "blocked":  # the note has lost the middle of a long one
            text = results.result_text(run, task) or text
        name = phrase(answer.whose(run, run.tasks.get(task.serves, task))) if task else ""
        self.parts.append(f"❓ {name}" if name else "")
        judged = attachments.judged(run, question)
        if judged:
            result = answer.readable(results.result_text(run, judged))
            self.parts.append(
                quoting.quotation(run, result if size(result) <= limit else _opening(result), name)
            )
            if size(result) > limit:
                self._leave_to_document("too_long")
            self.files += results.artifacts(run, judged)
        if question.kind in ("permission", "terminal"):  # what is allowed must be just what was shown
            self.parts.append(quoting.verbatim(text))
        elif question.kind == "approve" or not task:
            self.parts.append(quoting.block(run, text, name))
        elif size(text) <= limit:
            self.parts.append(quoting.quotation(run, answer.readable(text), name))
        else:  # the question itself comes last, just before the marker
            closing = fitting(reversed(quoting.paragraphs(text)), limit)[::-1]
            self.parts.append(quoting.quotation(run, "\n\n".join(closing), name) if closing else "")
            self._leave_to_document("too_long")
        if question.kind == "playbook":
            self.parts.append("\n".join(f"- {phrase(line)}" for line in self._options(question)))
        others = [option.key for option in question.takeovers]
        self.parts.append(_how_to_answer(self.lang, question) + self._or_hand_over(others))

    def _options(self, question: Question) -> Sequence[str]:
        """A hook may explain them, and recommend one, in a section whose title has the question's key."""
        sections = facts.sections(self.run, self.hooks, for_chat=True)
        explained = (lines for title, lines in sections if f"({question.key})" in title)
        return next(explained, [option.label for option in question.options])

    def _leave_to_document(self, key: str, **values: object) -> None:
        self.parts.append(say(self.lang, key, **values))
        self.needs_document = True


def _opening(text: str) -> str:
    """The first paragraphs of a long text, after its conclusion if that comes later."""
    paragraphs = fitting(quoting.paragraphs(text), OPENING_BYTES)
    while paragraphs and paragraphs[-1].rstrip("*").endswith((":", "：")):  # it leads in to what is left out
        paragraphs.pop()
    opening = "\n\n".join(paragraphs)
    gist = quoting.sentences(conclusion.of(text), OPENING_BYTES)
    return opening if gist in opening.replace("**", "") else f"{gist}\n\n{opening}".strip()


def _how_to_answer(lang: str, question: Question) -> str:
    labels = [option.label for option in question.options]
    if question.kind in ("playbook", "blocked"):
        return say(lang, "answer_in_words")
    if not labels:
        return say(lang, "answer_terminal")
    *first, last = [*labels, question.in_words.label] if question.in_words else labels
    joined = say(lang, "between_options").join(first)
    return say(lang, "answer_any" if first else "answer_one", first=joined, last=last)
