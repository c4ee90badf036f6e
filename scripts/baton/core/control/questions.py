"""What waits for a person: each question, and its options with their words and commands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from baton.base.words import Words
from baton.core.store.model import Attempt, QuestionKind, Task

# The first option of each kind is the one to recommend.
OPTIONS: Mapping[QuestionKind, Sequence[str]] = {
    "consent": ("confirm", "cancel"),  # a split that the model chose
    "paused": ("resume", "cancel"),
    "budget": ("continue", "cancel"),
    "uncounted": ("proceed", "cancel"),  # a model whose spending the budget cannot count
    "playbook": (),  # asked with `run.ask`, which gives the options
    "blocked": (),  # the agent's own question, answered in the user's own words
    "refused": ("retry", "drop"),  # the send
    "held": ("retry", "drop"),  # by a hook, with `run.hold`
    "overdue": ("wait", "restart", "drop"),
    "terminal": (),  # a prompt in the agent's own terminal
    "permission": (),  # the transport gives the options
    "unclear": ("accept", "retry", "drop"),
    "approve": ("accept", "drop"),
    "review": ("accept", "retry", "drop"),  # its last round failed
    "gate": ("retry", "accept", "drop"),  # it could give no verdict
    "items": ("all", "first", "drop"),  # a worker has listed more of them than the user may have expected
}
MANY_ITEMS = 50

# For these kinds another agent might do better.
_MAY_HAND_OVER: Sequence[QuestionKind] = ("refused", "held", "overdue", "unclear", "review")

# While the run has one of these questions, nothing new is sent.
HOLDS: Mapping[str, QuestionKind] = {"consent": "consent", "paused": "paused", "budget": "budget"}
UNCOUNTED: Final = "uncounted"  # this one holds only the tasks of the agents that it names

# Before the key of one of the run's own questions, when a task has the same id. No id has a colon.
RUN_PREFIX = "run:"

# Each reads on from "Tell me to ..." and "请告诉我是……".
_LABELS = {
    "confirm": ("go ahead", "按这个分工开始"),
    "cancel": ("stop", "停止"),
    "resume": ("go on", "继续"),
    "continue": ("spend as much again", "追加同样多的预算"),
    "proceed": ("go ahead without counting it", "不计入预算，照常开始"),
    "retry": ("try again", "重试"),
    "wait": ("keep waiting", "继续等待"),
    "restart": ("start it again", "重新开始"),
    "accept": ("take the result as it is", "就此接受"),
    "approve": ("approve it", "批准"),
    "drop": ("drop the task", "放弃这项任务"),
    "change": ("have it changed", "提出修改意见"),
    "answer": ("answer", "答复"),
    "all": ("go through them all", "全部处理"),
    "first": (f"do only the first {MANY_ITEMS}", f"只处理前 {MANY_ITEMS} 项"),
    "takeover": ("hand it to {agent}", "改由 {agent} 来做"),
    "allow": ("allow it once", "允许这一次"),
    "deny": ("deny it", "拒绝"),
    "mask": ("send it with the key hidden", "隐去密钥后发送"),
    "reveal": ("send it with the key", "连同密钥一起发送"),
    "stopped": ("go on, as it has stopped", "确认它已停止并继续"),
}
_label = Words(_LABELS).say


class Option(NamedTuple):
    key: str
    label: str  # in the run's language
    argv: Sequence[str]  # the command of orchestrate.py that takes it. The run goes after the first word.


class Question(NamedTuple):
    key: str  # a task's id, or the key under which the run asked
    text: str
    kind: QuestionKind
    options: Sequence[Option] = ()
    task: str = ""  # empty for a question about the whole run
    in_words: Option | None = None  # if it takes the user's own words too: they go at the end of its `argv`
    takeovers: Sequence[Option] = ()  # one for each agent that could take the task over, with its name as key

    @property
    def option_keys(self) -> list[str]:
        return [option.key for option in self.options]


def of_run(lang: str, key: str, text: str, offered: Mapping[str, str], is_a_task_id: bool) -> Question:
    """`offered` has the label of each option that a hook gave."""
    shown = RUN_PREFIX + key if is_a_task_id else key
    if kind := UNCOUNTED if key == UNCOUNTED else HOLDS.get(key):
        return Question(shown, text, kind, _options(lang, kind, shown, shown))
    options = [Option(name, label, _answering(shown, name)) for name, label in offered.items()]
    return Question(shown, text, "playbook", options, in_words=_in_words(lang, "playbook", shown))


def of_task(lang: str, task: Task, takeovers: Sequence[Option] = ()) -> Question:
    """A blocked task's question."""
    kind = task.asks or "refused"
    options = _options(lang, kind, task.id, task.serves or task.id)
    takeovers = takeovers if kind in _MAY_HAND_OVER else ()
    return Question(task.id, task.note, kind, options, task.id, _in_words(lang, kind, task.id), takeovers)


def of_attempt(lang: str, task: Task, attempt: Attempt, takeovers: Sequence[Option] = ()) -> Question:
    kind: QuestionKind = "permission" if attempt.options else "overdue" if attempt.deadline else "terminal"
    options = [
        Option(name, _label(lang, name) if name in _LABELS else name, _answering(task.id, name))
        for name in attempt.options
    ]
    options = options or _options(lang, kind, task.id, task.serves or task.id)
    takeovers = takeovers if kind in _MAY_HAND_OVER else ()
    return Question(task.id, attempt.question, kind, options, task.id, takeovers=takeovers)


def takeover(lang: str, task: str, agent: str, force: bool) -> Option:
    argv = ("retry", "--task", task, "--agent", agent, *(["--force"] if force else []))
    return Option(agent, _label(lang, "takeover", agent=agent), argv)


def _options(lang: str, kind: QuestionKind, key: str, to_drop: str) -> list[Option]:
    """`to_drop` differs from `key` for a gate, which goes only with the task that it judges."""
    commands = {
        "confirm": ("start", "--confirmed"),
        "cancel": ("cancel",),
        "drop": ("cancel", "--task", to_drop),
        "accept": ("accept", "--task", key),
        "restart": ("retry", "--task", key, "--force"),
        "all": _answering(key, "all"),
        "first": _answering(key, "first"),
    }
    retry = ("retry", "--task", key)
    words = {"accept": "approve"} if kind == "approve" else {}
    return [
        Option(name, _label(lang, words.get(name, name)), commands.get(name, retry)) for name in OPTIONS[kind]
    ]


def _in_words(lang: str, kind: QuestionKind, key: str) -> Option | None:
    name = {"blocked": "answer", "playbook": "answer", "approve": "change", "review": "change"}.get(kind)
    return Option(name, _label(lang, name), _answering(key)) if name else None


def _answering(key: str, *answer: str) -> Sequence[str]:
    return ("retry", "--task", key, "--answer", *answer)
