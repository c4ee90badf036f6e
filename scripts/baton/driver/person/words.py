"""What a person at a terminal is told, where a model would get instructions."""

from __future__ import annotations

import os
import sys

from baton.base import shell
from baton.base.words import Words
from baton.core.control.questions import Question
from baton.core.store.run import Run
from baton.report.status import Attached, attachment

say = Words(
    {
        "document": ("Document: {path}", "文档：{path}"),
        "follow": ("To follow it: {command}", "查看进度：{command}"),
        "retry": ("To try again: {command}", "重试：{command}"),
        "pick": ("To take one of the options: {command}", "选择其中一项：{command}"),
        "option": ("To {label}: {command}", "{label}：{command}"),
        "your_words": ("YOUR WORDS", "你的意见"),
        "own_terminal": ("Answer in that agent's own terminal.", "请在该 agent 自己的终端里处理。"),
        # Asking in place
        "by_number": ("Type a number", "请输入序号"),
        "or_words": ("Type a number, or what should change", "请输入序号，或直接写下你的意见"),
        "in_words": ("Type your answer", "请输入你的答复"),
        "prompt": ("{how} (Enter alone leaves it for later): ", "{how}（直接回车表示稍后再说）："),
        "no_option": ("That is none of the options, 1 to {last}.", "没有这个选项，请在 1 到 {last} 之间选。"),
        "settled": ("That has been settled meanwhile.", "这个问题已经在别处处理了。"),
        "stop_or_leave": (
            "Stop the agents, or leave them at work? [s]top / [l]eave / Enter to keep watching: ",
            "停止 agent，还是让它们继续工作？s 停止 / l 让它们继续 / 回车继续查看：",
        ),
        "left": (
            "The agents finish what they have, and nothing new starts.\n"
            "To come back: {back}\nTo stop them: {stop}",
            "agent 会做完手上的任务，不会再开始新的。\n回来继续：{back}\n停止它们：{stop}",
        ),
        "stopped": (
            "Stopped. What was finished is kept. To go on later: {command}",
            "已停止，已完成的结果都还在。之后要继续：{command}",
        ),
        "no_verdict": ("{agent} gave no clear verdict.", "{agent} 没有给出明确的结论。"),
    }
).say


def command(*words: object) -> str:
    """As short as the person typed it, if they have made the link named `baton`."""
    if os.path.basename(sys.argv[0]) == "baton":
        return shell.line([sys.argv[0] if sys.argv[0][0] == "." else "baton", *map(str, words)])
    return shell.command("orchestrate", *words)


def next_step(run: Run) -> str:
    lang, attached = run.lang, Attached(run)
    if run.state == "running":
        return say(lang, "follow", command=command("drive", run.folder))
    lines = [line for question in run.questions() for line in _commands(run, question)]
    if run.ended and os.path.exists(attachment(run)):
        lines.append(say(lang, "document", path=attachment(run)))
    if run.state == "done" and attached.offer_with:
        lines.append(say(lang, "pick", command=command(*attached.offer_with, "CHOICE")))
    if run.state == "failed":
        lines.append(say(lang, "retry", command=command("retry", run.folder)))
    return "\n".join(lines)


def _commands(run: Run, question: Question) -> list[str]:
    ways = [(option.label, option.argv) for option in (*question.options, *question.takeovers)]
    if question.in_words:
        ways.append((question.in_words.label, [*question.in_words.argv, say(run.lang, "your_words")]))
    return [
        say(run.lang, "option", label=label, command=command(verb, run.folder, *rest))
        for label, (verb, *rest) in ways
    ] or [say(run.lang, "own_terminal")]
