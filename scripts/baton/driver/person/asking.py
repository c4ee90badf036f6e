"""Putting one of a run's questions to the person, and acting on what they type."""

from __future__ import annotations

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.core.work.secrets import hide
from baton.driver.chat.attachments import judged
from baton.driver.person.words import say
from baton.driver.plans import hand_over
from baton.report import facts


def text_of(engine: Engine, question: Question) -> str:
    """The question, with all that the person must see in order to answer it, and its numbered options."""
    run, lines = engine.run, [""]
    task, result = run.tasks.get(question.task), judged(run, question)
    if question.kind == "consent":
        new = [one for one in run.work() if one.asks == "consent" or "consent" in run.asked]
        lines += (_indented(f"{run.name_of(one.agent)}: {facts.proposal(engine.hooks, one)}") for one in new)
    if result:
        lines.append(_indented(answer.readable(results.result_text(run, result))))
    who = f"{answer.whose(run, run.tasks.get(task.serves, task))}\n" if task else ""
    lines.append(f"? {who}{_indented(hide(run, question.text)) if who else hide(run, question.text)}")
    options = (*question.options, *question.takeovers)
    lines += (f"  {number}. {option.label}" for number, option in enumerate(options, 1))
    return "\n".join(lines)


def _indented(text: str) -> str:
    """With a bar, so that an agent's words cannot pass for the options."""
    return "\n".join(f"  | {line}" for line in text.split("\n"))


def prompt(run: Run, question: Question) -> str:
    how = "by_number" if not question.in_words else "or_words" if question.options else "in_words"
    return say(run.lang, "prompt", how=say(run.lang, how))


def act(engine: Engine, question: Question, typed: str) -> None:
    """Raises BatonError, and changes nothing, if that is no answer to it."""
    options = (*question.options, *question.takeovers)
    named = {str(number): option for number, option in enumerate(options, 1)}
    named.update((name.casefold(), option) for option in options for name in (option.key, option.label))
    option = named.get(typed.casefold())
    if option and option in question.takeovers:
        hand_over(engine.run, [question.task], option.key, "", force="--force" in option.argv)
    elif option:
        answers.pick(engine, question, option.key)
    elif question.in_words and not (options and typed.isdecimal()):
        answers.retry(engine, [question.key], typed)
    else:
        raise BatonError(say(engine.run.lang, "no_option", last=len(options)))
