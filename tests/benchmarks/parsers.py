"""Whether each reader of a worker's text takes linear time: ten times the text against the usual size.

Linear gives about 10 and quadratic about 100. Each shape repeats something that opens and never closes, or
that a pattern could try again from every place: in one line, and as lines.
"""

import sys
import time
import timeit
from pathlib import Path

from baton.base import markdown, plugins, text
from baton.clis import headless
from baton.core.step import evidence
from baton.driver.chat import quoting
from baton.playbooks.project import handoffs, next_steps, story_file
from baton.playbooks.project.turns import Turn
from baton.playbooks.room.parse import entries, lines, messages, sections
from baton.playbooks.room.roles import names_of
from baton.replies import labels, limits, markers, verdicts
from baton.report.documents import blocks, docx, html
from baton.report.documents import markdown as report_md
from baton.report.documents.pictures import Pictures
from baton.terminal import detect
from baton.terminal.profile import profile

USUAL = 10_000  # characters
WORST = 25  # times as long
NOTICEABLE = 0.002  # seconds; a ratio of shorter times is noise
UNITS = [
    *(
        " ",
        "\t",
        "a",
        "a ",
        "好",
        "1",
        "1.",
        "-",
        "- ",
        "*",
        "**a",
        "_a",
        "`",
        "`a",
        "```",
        "~",
        "#",
        "# a",
        ">",
    ),
    *(
        "[",
        "[a](",
        "![",
        "[[",
        "(",
        "<",
        "<a ",
        "<!--",
        "|",
        "|-",
        "{",
        '{"a":',
        '"',
        "\\",
        "\x1b[",
        "─",
        "❯ ",
    ),
    *(
        "[DONE] ",
        "[DONE",
        "not [FAILED] ",
        "VERDICT: ",
        "CHOICE: A ",
        "FLAG: a ",
        "FLAG:\n- a",
        "once must ",
        "MEDIA:",
        "http://a",
        "rate limit 429 ",
    ),
    *(
        "🎯 HANDOFF TO ",
        "handoff ",
        "Status: ",
        "[D001] ARCH — ",
        "[C-001] CHALLENGE to D001 — ",
        "FROM: ARCH",
    ),
    *("MITIGATION C-001", "BLOCKER: ", "resets at 5", "An ordinary sentence, and 一句普通的话。"),
]
NAMES, TURN = names_of(()), Turn("dev", "*develop-story 1.1", "relay")
PARSERS = {
    "endings": lambda said: (evidence.marked(said, "Do it."), markers.answer(said), markers.goes_on(said)),
    "limits": lambda said: (limits.find(said, 0), limits.obstacle(said), limits.is_notice(said)),
    "verdicts": lambda said: (verdicts.passed(said), verdicts.reasons(said), verdicts.choice(said, "AB")),
    "passes": lambda said: verdicts.passed(f"VERDICT: PASS\n{said}"),
    "choices": lambda said: verdicts.choice(f"CHOICE: A\n{said}", "AB"),
    "flags": lambda said: (labels.flags(said), labels.items(said), labels.without(said, labels.FLAG)),
    "quoting": lambda said: (
        text.fenced(said),
        text.inline(said),
        text.printable(said),
        quoting.inert(said),
    ),
    "page": lambda said: html.render(blocks.Passage(blocks.parse(said)), Pictures(0)),
    "report.md": lambda said: report_md.render([blocks.Passage(blocks.parse(said))], Path()),
    "report.docx": lambda said: docx.render([blocks.Passage(blocks.parse(said))], "en"),
    "handoffs": lambda said: (
        markers.handoff(said),
        handoffs.unreadable(TURN, said),
        handoffs.in_answer(said),
    ),
    "next steps": next_steps.parse_blocks,
    "stories": lambda said: (story_file.own_statuses(said), markdown.without_comments(said)),
    "room's logs": lambda said: [*entries.decisions(said, NAMES), *entries.challenges(said)],
    "room's notes": lambda said: [*entries.mitigations(said), *entries.all_values(said, entries.BLOCKER)],
    "room's messages": lambda said: [*messages.messages(said), lines.tidy(said), lines.count_words(said)],
    "room's sections": lambda said: sections.find(said, sections.BLUEPRINT),
    **{
        f"{name}'s screen": lambda said, name=name: detect.judge_capture(said, profile(name))
        for name in ("claude", "codex", "gemini", "generic")
    },
    **{
        f"{name}'s JSON": lambda said, name=name: headless.find(name).read(said.encode())
        for name in plugins.names("clis", "headless")
    },
}


def seconds(parse, unit, size, tries):
    said = unit * (size // len(unit)) + "x\n[DONE]"
    return min(timeit.repeat(lambda: parse(said), timer=time.process_time, number=1, repeat=tries))


def rows():
    shapes = [*UNITS, "\n", *(f"{unit}\n" for unit in UNITS)]
    ratios, slowest = [], 0
    for name, parse in PARSERS.items():
        for unit in shapes:
            small, large = seconds(parse, unit, USUAL, 2), seconds(parse, unit, 10 * USUAL, 1)
            if large > 12 * small:  # one try may have been disturbed
                large = min(large, seconds(parse, unit, 10 * USUAL, 3))
            slowest = max(slowest, large)
            if large > NOTICEABLE:
                ratios.append(large / small)
                if ratios[-1] > WORST:
                    print(f"{name} on {unit!r}: {ratios[-1]:.0f} times, {large:.3f} s", file=sys.stderr)
    measure = f"100 KB against 10 KB, the worst of {len(PARSERS)} readers on {len(shapes)} shapes"
    figure = f"{max(ratios):.0f} times (the slowest takes {slowest:.2f} s)"
    return [(measure, figure, f"{WORST} times", max(ratios) <= WORST)]
