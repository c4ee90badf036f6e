"""Reading a project spec, in English or Chinese, however its headings are written; and writing one."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from baton.base.errors import BatonError
from baton.base.markdown import Line, is_fence, is_rule, outline, parse_line, plain_spaces, without_comments
from baton.base.process import script
from baton.base.templates import render
from baton.base.text import fenced, one_line, printable
from baton.playbooks.team import runners

MAX_SPEC = 64 * 1024

# The labels of each section. Those under a key that ends in `?` may also be part of the work, as in
# "Tests: cover the cart", so `_is_field` looks at what follows them.
_NAMES = {
    "project": "project|project name|项目|项目名|项目名称|項目|專案",
    "goal": "goal|goals|objective|objectives|project goal|project goals|目标|项目目标|目的|目標",
    "constraints": "constraints|constraint|约束|约束条件|限制|限制条件|約束|約束條件",
    "deliverables": "deliverables|deliverable|交付物|交付|交付内容|交付成果|产出物",
    "success": "success criteria|success|acceptance criteria|definition of done"
    "|成功标准|验收标准|完成标准|成功標準",
    "repo": "repo|repository|repo path|仓库|代码仓库|仓库路径|代码库|项目路径",
    "test": "test command|test commands|测试命令|測試命令",
    "test?": "test|tests|testing|测试",
    "setup": "setup command|setup commands|install command|准备命令|安装命令|初始化命令",
    "setup?": "setup|准备|环境准备",
    "copy": "copy files|files to copy|复制文件",
    "copy?": "copy|复制",
    "commit": "commit format|提交格式",
    "commit?": "commit",
}
_KEYS = {name.replace(" ", ""): key for key, names in _NAMES.items() for name in names.split("|")}
_COMMANDS = ("test", "setup")
_FIELDS = (*_COMMANDS, "copy", "commit")  # these end with their value: the prose after it is no part of them
_LISTS = ("constraints", "deliverables", "success")
_PART_GOAL = "goal of a part"
_ITEM = re.compile(r"[-+•*]\s|\d{1,2}[.)、．]|[一二三四五六七八九十]、")
# Headings such as "Phase 3: User Story 1", "Requirement 2", "FR-1" and "需求 1".
_NUMBERED_PART = re.compile(
    r"\W*(?:(?:user )?story|phase|requirement|req|n?fr|us|task|step|stage|milestone|epic|feature"
    r"|阶段|需求|要件|(?:用户)?故事|任务|里程碑|功能)[-_ #]*[\d一二三四五六七八九十]|第.{1,3}(?:阶段|期|步)",
    re.I,
)
_OVERVIEW = re.compile(
    r"overview|summary|introduction|background|about|project|概[述览要]|简介|背景|项目", re.I
)
_ROW = re.compile(r"\s*\|([^|]*)\|(.*)\|\s*")
_FENCE_AFTER_LABEL = re.compile(r"(?<=[:：]) *(```\w*) *$", re.M)


class ProjectSpec(NamedTuple):
    """All but the goal may be empty."""

    name: str
    goal: str
    constraints: str
    deliverables: str
    success: str
    repo: str  # as written
    test: str  # a shell script
    setup: str  # a shell script that makes a fresh checkout ready
    copy: Sequence[str]  # paths or patterns, from the top of the repository
    commit: str  # the form of Baton's own commit messages
    text: str  # the whole spec, without comments


class _Labelled(NamedTuple):
    """A line, read as a label and a value."""

    key: str  # the section that the line names, if any
    value: str  # what follows the colon
    level: int  # of a Markdown heading, else 0
    listed: bool
    label: str
    is_whole: bool  # it has a value on the same line
    part: int = 0  # under the heading of one story or phase: that heading's level


def parse_spec(text: str, source: str = "the spec") -> ProjectSpec:
    text = without_comments(plain_spaces(printable(text)), keep_lines=False).strip()
    found = {key: "\n".join(lines).strip() for key, lines in _sections(text, source).items()}
    goal, *lists = (
        found[key] if re.search(r"[^\W_]", found.get(key, "")) else "" for key in ("goal", *_LISTS)
    )
    if not goal and _PART_GOAL in found:
        raise BatonError(
            f"{source} gives goals for parts of the work, and none for the whole. Add a first line such as "
            "`GOAL: Let users export their orders.` (目标)."
        )
    if not goal:
        raise BatonError(
            f"{source} has no goal. Add a line such as `GOAL: Let users export their orders.` (目标). "
            "`team init` writes a spec to fill in."
        )
    constraints, deliverables, success = lists
    name, repo, commit = (_bare(found.get(key, "")) for key in ("project", "repo", "commit"))
    test, setup = (runners.written(found.get(key, "")) for key in _COMMANDS)
    test = test or ("" if found.get("test") == "none" else runners.mentioned(success))
    for label, command in (("TEST", test), ("SETUP", setup)):
        if command and (why := script.problem(command)):
            raise BatonError(
                f"the shell cannot run the {label} command of {source}: {why}. Write the command alone, "
                "and any remark after a #."
            )
    copy = _paths(found.get("copy", ""), source)
    return ProjectSpec(name, goal, constraints, deliverables, success, repo, test, setup, copy, commit, text)


def lists_of(text: str) -> list[str]:
    """The constraints, deliverables and criteria of a spec that has been read before. No shell is asked."""
    found = _sections(text, "the spec")
    return ["\n".join(found.get(key, ())) for key in _LISTS]


def spec_text(
    lang: str,
    name: str,
    goal: str,
    *,
    repo: str = "",
    test: str = "",
    constraints: Sequence[str] = (),
    deliverables: Sequence[str] = (),
    success: Sequence[str] = (),
    background: str = "",
) -> str:
    """A spec that reads back as these values. Nothing in them can be taken for a field or a command."""

    def listed(items: Sequence[str]) -> str:
        # An item that is indented is never a heading.
        return "\n".join(f"  - {one_line(item, 2000)}" for item in items)

    fields = {
        "name": one_line(name),
        "goal": one_line(goal, 2000),
        "repo": repo,
        "test": f"\n{fenced(test)}" if test else "none",
        "constraints": listed(constraints),
        "deliverables": listed(deliverables),
        "success": listed(success),
        "background": fenced(background),
    }
    escaped = {key: value.replace("<!--", "\\<!--") for key, value in fields.items()}
    text = render("team/spec.md", lang, "written", **escaped) + "\n"
    if len(text.encode()) > MAX_SPEC:
        raise BatonError(f"the spec would be over the limit of {MAX_SPEC // 1024} KiB. Shorten its source.")
    return text


def slug(name: str) -> str:
    """A name that is safe in a task id, a path, a branch and a tmux window."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))[:20].strip("-")


def _bare(value: str) -> str:
    return value.partition("\n")[0].removeprefix("- ").strip(" \t`*\"'“”")


def _paths(section: str, source: str) -> list[str]:
    """With commas, spaces or lines between them. One that holds a space is in quotes."""
    text = re.sub(r"(?m)^ *(?:```.*|[-*] )|(?<!\S)#.*|[(（][^()（）\n]*[)）]", "", section.split("\n\n")[0])
    words = ("".join(groups) for groups in re.findall(r"""`(.+?)`|"(.+?)"|'(.+?)'|([^\s,，、;；]+)""", text))
    paths = [word.replace("\\", "/").removeprefix("./").rstrip("/") for word in words]
    for path in paths:
        if re.match(r"[/~]|\w:|\.?$", path) or {"..", ".git"} & set(path.split("/")):
            raise BatonError(
                f"COPY in {source} names {path[:80]!r}. Give a path in the repository, as `.env`."
            )
    return [path for path in dict.fromkeys(paths) if path.lower() not in ("none", "无", "and", "和")]


def _sections(text: str, source: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    body: list[str] = []
    from_parts: set[str] = set()
    level, titled = 0, False
    for raw, line in _lines(text):
        if line.key == "project" and "project" in sections and not line.listed and not line.level:
            if titled:  # "# Project: A readable title" gives way to a PROJECT: line
                del sections["project"]
            elif line.label.isupper() and _bare(line.value) != _bare("\n".join(sections["project"]).strip()):
                raise BatonError(f"{source} names two projects. Give each project a spec file of its own.")
        if line.key == "goal" and line.part:
            sections[_PART_GOAL] = []
            line = line._replace(key="")
        # Two TEST lines both run, and the criteria of every story count.
        is_another_field = line.key in _FIELDS and line.label.isupper() and not line.listed
        repeats = is_another_field or line.key in from_parts
        # Once a section has been seen, a line such as "Goal: ..." in a deliverable is only text.
        if line.key and (line.key not in sections or 0 < line.level <= level or repeats):
            body, level = sections.setdefault(line.key, []), line.level or line.part or 2
            if line.key == "goal" and line.is_whole and not line.level:
                level = 6  # any heading ends a goal that is given on its label's line
            if line.part and line.key in _LISTS:
                from_parts.add(line.key)
            body.append(line.value)
            titled = bool(line.level and line.value) if line.key == "project" else titled
            if line.key in _FIELDS and line.is_whole:
                body = []
        elif 0 < line.level <= level:
            body = []
        elif not is_rule(raw):
            body.append(raw)
    return sections


def _lines(text: str) -> Iterator[tuple[str, _Labelled]]:
    text = _FENCE_AFTER_LABEL.sub(r"\n\1", text)
    lines, outlined, in_list, index = text.split("\n"), outline(text), False, 0
    parts = _parts(outlined)
    while index < len(lines):
        raw, line = lines[index], _read_line(outlined[index])._replace(part=parts[index])
        index += 1
        if line.key.endswith("?"):
            following = line.value or next((later for later in lines[index : index + 3] if later.strip()), "")
            line = line._replace(key=line.key[:-1] if _is_field(line, raw, following, in_list) else "")
        if line.key in _COMMANDS:
            more = list(_continuation(line, lines[index : index + script.MAX_LINES + 1]))
            value = "" if line.value in ("|", "|-") else line.value
            line, index = line._replace(value="\n".join([value, *more]).strip()), index + len(more)
        in_list = line.key in _LISTS or (in_list and not (line.key and 0 < line.level <= 2))
        yield raw.rstrip(), line


def _parts(lines: Sequence[Line]) -> list[int]:
    """For each line, the level of the heading above it that names one part of the work, or 0.

    Task lists and requirements files give each story a goal and criteria of its own. Such a heading is
    numbered, or is one of several at its level that each have a goal under them.
    """
    above: list[list[Line]] = []  # for each line, the headings that it stands under
    headings: list[Line] = []
    for line in lines:
        headings = [heading for heading in headings if not line.level or heading.level < line.level]
        above.append(headings)
        headings = [*headings, line] if line.level else headings
    titled = [line for line in lines if line.level]
    is_title = len([line for line in titled if line.level <= titled[0].level]) == 1
    titled = titled[1:] if is_title else titled
    parts = {heading for heading in titled if _NUMBERED_PART.match(heading.text)}
    topics = {
        heading for heading in titled if not (_read_line(heading).key or _OVERVIEW.search(heading.text))
    }
    with_goal = {under[-1] for line, under in zip(lines, above) if under and _read_line(line).key == "goal"}
    siblings = (with_goal & topics) - parts
    levels = Counter(heading.level for heading in siblings)
    parts.update(heading for heading in siblings if levels[heading.level] > 1)
    return [next((heading.level for heading in under if heading in parts), 0) for under in above]


def _is_field(line: _Labelled, raw: str, following: str, in_list: bool) -> bool:
    """Among the deliverables, "Test: ..." is something to build unless it is plainly a command."""
    if line.listed and in_list:
        return False
    if line.label.isascii() and line.label.isupper() and re.search("[:：|]", raw):
        return line.label != "TESTS" or runners.looks_like_command(following)
    if line.key == "copy?":
        return bool(re.match(r"[-* `]*(?:\.\w|[\w-]+[./]\w)", following, re.ASCII))
    if line.key == "commit?":
        return "{title}" in following
    is_labelled = line.label.lower() == "test" and bool(line.value) and not in_list
    return is_labelled or runners.looks_like_command(re.sub(r"^\s*[-*] ", "", following))


def _continuation(label: _Labelled, lines: Sequence[str]) -> Iterator[str]:
    """The lines that go on with a command outside a code block. There a `# word` is a comment, no heading."""
    is_open = label.value in ("", "|", "|-")  # the command starts on the next line
    before = label.value
    for raw, after in zip(lines, [*lines[1:], ""]):
        line = _read_line(parse_line(raw))
        if not raw.strip() and not before and not parse_line(after).level:
            yield raw  # between the label and its command
            continue
        if not raw.strip() or is_fence(raw) or is_rule(raw):
            return
        if raw.lstrip().startswith("#"):
            is_named = line.key and not line.key.endswith("?")
            goes_on = line.level <= 1 and not is_named and (is_open or runners.looks_like_command(after))
        else:
            is_joined = before.endswith(("\\", "&&", "||", "|")) or (raw[0].isspace() and not label.listed)
            goes_on = not line.key and (is_open or is_joined or runners.looks_like_command(raw))
        if not goes_on:
            return
        yield raw
        before = raw.rstrip()


def _read_line(line: Line) -> _Labelled:
    text = line.text if line.code is None else ""
    if row := _ROW.fullmatch(text):  # of a table with two columns
        text = f"{row[1].strip()}: {row[2]}"
    item = _ITEM.match(text)
    label, *rest = re.split("[:：]|(?<=】)(?![:：])", text[item.end() if item else 0 :], maxsplit=1)
    value = rest[0].strip() if rest else ""
    if label.count("**") == 1:
        value = value.replace("**", "", 1).strip()
    listed = bool(item) and not line.level
    nested = listed and (line.raw[0].isspace() or (not rest and text[0] in "-+•*"))
    return _Labelled("" if nested else _key(label), value, line.level, listed, label.strip(" *"), bool(value))


def _key(label: str) -> str:
    """The section that a label names in one language or both, as in "约束条件（CONSTRAINTS）"."""
    if len(label) > 60:
        return ""
    label = unicodedata.normalize("NFKC", label).lower()
    for words in (label, label.partition("(")[0]):
        halves = "".join(re.findall("[a-z]", words)), "".join(re.findall("[\u4e00-\u9fff]", words))
        keys = {_KEYS.get(half, "") for half in halves if half}
        if len({key.rstrip("?") for key in keys}) == 1 and "" not in keys:
            return min(keys)  # `test` rather than `test?`
    return ""
