"""The messages that reach the chat with no model to word them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from baton.base.text import clip, fenced, one_line, printable
from baton.base.words import say as say_core
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.core.store.run import Run
from baton.core.work import results
from baton.core.work.secrets import hide
from baton.driver.chat import attachments
from baton.driver.chat.words import say
from baton.openclaw.host import Host
from baton.report import facts
from baton.report.progress import headline
from baton.report.summary import summary

SUMMARY_BYTES, SECTION_BYTES, QUESTION_BYTES = 5_500, 2_400, 3_000

# Where OpenClaw acts on outgoing text: attachments, images, [[tags]], and blocks that it hides.
_DIRECTIVE = re.compile(
    r"media(?=\s{0,9}:)|!(?=\[)|\[(?=\[\s{0,9}/?[a-z_]{3,30}\s{0,9}[:\]])|<(?=<<)"
    r"|<(?=\s{0,9}/?\s{0,9}(?:think|thought|ant|final|tool|function|invoke|system|relevant|previous|\|))",
    re.I,
)


def inert(text: str) -> str:
    """The text as it looks, with an invisible word joiner inside whatever OpenClaw would act on."""
    return _DIRECTIVE.sub("\\g<0>\u2060", text)


def ending(engine: Engine, host: Host) -> str:
    run = engine.run
    sections = facts.sections(run, engine.hooks)
    parts = [
        f"{one_line(title)}\n{_quoted(chr(10).join(lines), SECTION_BYTES // len(sections))}"
        for title, lines in sections
    ]
    parts.append(summary(run, SUMMARY_BYTES))
    if run.state == "failed":
        parts.append(say(run.lang, "try_again"))
    return _message(run, host, parts, attachments.of_run(run))


def asking(engine: Engine, questions: Sequence[Question], host: Host) -> str:
    run = engine.run
    parts = [_question(run, question, max(QUESTION_BYTES // len(questions), 600)) for question in questions]
    return _message(run, host, parts, attachments.of_questions(run, questions))


def _question(run: Run, question: Question, limit: int) -> str:
    task = run.tasks.get(question.task)
    who = f"{one_line(task.agent, 60)} · {task.id}" if task else say_core(run.lang, "questions")
    judged = attachments.judged(run, question)
    result = [_quoted(results.result_text(run, judged), limit)] if judged else []
    return "\n".join(
        filter(None, [who, _quoted(hide(run, question.text), limit), *result, _how(run, question)])
    )


def _how(run: Run, question: Question) -> str:
    """What the user can reply."""
    lang, labels = run.lang, [option.label for option in question.options]
    if question.kind in ("playbook", "blocked"):
        return f"{one_line(' / '.join(labels))}\n{say(lang, 'answer_in_words')}".strip()
    if not labels:
        return say(lang, "answer_terminal")
    *first, last = [*labels, question.in_words.label] if question.in_words else labels
    joined = say(lang, "between_options").join(first)
    return say(lang, "answer_any" if first else "answer_one", first=joined, last=last)


def _quoted(text: str, limit: int) -> str:
    return fenced(printable(clip(text, limit)).strip().replace("````", "`"))


def _message(run: Run, host: Host, parts: Sequence[str], files: Sequence[Path]) -> str:
    head = f"{one_line(run.goal, 200).rstrip('。.')}{say_core(run.lang, 'colon')}{headline(run)}"
    attached, named = attachments.split(run, host, files)
    rest = [f"{say(run.lang, 'not_attached')}\n{attachments.listing(run, named)}"] if named else []
    text = inert("\n\n".join(filter(None, [head, *parts, *rest])))
    return "\n".join([text, *attachments.media_lines(attached)])
