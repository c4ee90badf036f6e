"""Reading one story file, as Baton's roles, Orchestrix, BMAD and people write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.markdown import is_fence, outline, plain_spaces, without_comments
from baton.base.text import one_line, printable

DONE, UNKNOWN = "Done", "Unknown"
LONGEST = 300  # characters of a line that are looked at, which bounds every pattern

_SPELLINGS = {
    "Backlog": "待办",
    "Draft": "drafted 草稿",
    "AwaitingArchReview": "待架构评审 待架构审查",
    "RequiresRevision": "needsrevision 需修改 待修改",
    "AwaitingTestDesign": "",
    "TestDesignComplete": "",
    "Approved": "readyfordev readyfordevelopment 已批准",
    "InProgress": "进行中 开发中",
    "Review": "inreview readyforreview 待评审 待审查 评审中 审查中",
    "ReadyForDone": "",
    DONE: "complete completed 完成 已完成",
    "Blocked": "受阻 阻塞",
    "Escalated": "已上报",
}
_STATES = {word: state for state, others in _SPELLINGS.items() for word in (state.lower(), *others.split())}

# 1.2, 1.2.3b, BUG-7, or BMAD's 1-2. Only two numbers are joined by a dash: 1-2-3d-view is story 1.2.
_ID = r"(?:[a-z]{1,12}[-_]?)?\d{1,6}(?:(?:\.\d{1,6}){1,3}|[-_]\d{1,3})?[a-z]?(?![a-z\d])"
_LEADING_ID = re.compile(rf"(?P<story>(?:user story|story|故事)[-_ .:：#]*)?(?P<id>{_ID})", re.I)
_LABEL = re.compile(
    r"[\W\d]{0,12}(?P<own>story |故事)?(?:current |当前)?(?:status|状态)[ \t]*(?:[:：|](?P<said>.*)|#*)", re.I
)
# Sections that describe the story as a whole. A status in any other is that of a step, such as a review.
_OWN_SECTION = re.compile(
    r"(?:(?:user )?story\W*)?"
    r"(?:(?:current )?status\b.*|meta(?:data)?|info(?:rmation)?|details|overview|header)?\W*"
    r"|story\W*\d.*|(?:用户)?故事|(?:故事|story ?|当前)?(?:状态.*|元数据|元信息|(?:基本)?信息|概[述览要])",
    re.I,
)
_YAML_KEY = re.compile(r"( *)([\w-]+):(.*)")
_OTHER_KIND = re.compile(
    r"\W*(?:epics?|sprint|retro\w*|(?:tech\W?)?spec|index|readme|backlog|validation|deferred)(?![a-z])"
    r"|\W*(?:phase|step|stage|round|wave|week|day|part|session|meeting|milestone|release|adr|rfc|v)[-_ ]?\d"
    r"|\d{4}-\d\d-\d\d|.*template\W*$",
    re.I,
)
_ABOUT_A_STORY = re.compile(
    r"report|summary|review|checklist|test.?(?:design|plan)|notes|context|\bgate|\blog\b|报告|总结|评审|审查",
    re.I,
)


class StoryFile(NamedTuple):
    id: str
    title: str
    statuses: list[str]  # each that the file gives for the story itself: a known state, or its own words
    path: Path
    name: str  # the file's name without its suffix, or its key in a tracker, in lower case
    likelihood: int  # of being the story itself, among files with its id


def leading_id(text: str) -> str:
    """The id that a file name, a title or a command's arguments start with: 1.2 or BUG-7."""
    text = text[:LONGEST].strip(" \"'`#*")
    word = re.sub(r"^\S*[/\\]", "", text)
    found = _LEADING_ID.match(word) or re.match(r"(?:[a-z]+-)+(?P<id>\d+\.\d+)", word, re.I)
    return re.sub(r"(?<=\d)[-_]", ".", found["id"]).upper() if found else ""


def state_of(words: str) -> str:
    """A remark may follow a state. A list of states, as in a template, is none of them."""
    words = words.strip(" |\"'")
    first, *rest = re.split(r"[(（,，;；#]|\s[-–—]\s|\s(?=\d{4}-)", words)
    state = _STATES.get(re.sub(r"[^\w?？~❌]|_", "", first).lower())
    if state and not any(part.strip().lower() in _STATES for part in rest):
        return state
    return one_line(words, 60) or UNKNOWN


def own_statuses(text: str) -> list[str]:
    """The statuses that a file gives for the story as a whole, in order and without repeats."""
    lines = [line[:LONGEST] for line in without_comments(plain_spaces(text)).split("\n")]
    found: list[str] = []
    sections = [(0, True)]  # the headings above the line: each one's level, and whether it is about the story
    yaml_keys: list[tuple[int, str]] = []
    for line in outline("\n".join(lines)):
        if line.code is None and not line.raw.startswith(("  ", "\t")):
            if line.level:
                is_title = line.level == 1 and len(sections) == 1
                is_own = is_title or _OWN_SECTION.fullmatch(_plain(re.sub(r"^[\W\d]+", "", line.text)))
                sections = [section for section in sections if section[0] < line.level]
                sections.append((line.level, bool(is_own) and sections[-1][1]))
            found += _labelled_status(lines, line.number, sections[-1][1])
        elif is_fence(line.raw):
            yaml_keys = []
        elif line.code and re.search("ya?ml", line.code) and sections[-1][1]:
            found += _yaml_status(line.raw, yaml_keys)
    return list(dict.fromkeys(found))


def _plain(line: str) -> str:
    return re.sub(r"[*`]|(?<!\w)_|_(?!\w)", "", line).strip()


def _yaml_status(line: str, parents: list[tuple[int, str]]) -> Iterator[str]:
    """A `status` at the top or under `story`. `parents` holds the keys that the last line was under."""
    key = _YAML_KEY.match(line)
    if key:
        parents[:] = [parent for parent in parents if parent[0] < len(key[1])]
        if key[2].lower() == "status" and all(name in ("story", "metadata") for _, name in parents):
            yield state_of(key[3])
        parents.append((len(key[1]), key[2].lower()))


def _labelled_status(lines: list[str], index: int, in_own_section: bool) -> Iterator[str]:
    """A status on its label's line, in one field of a line such as "Owner: x | Status: y", or below."""
    line = _plain(lines[index])
    fields = [line] if line.startswith("|") else [line, *line.split(" | ")[1:]]
    label = next(filter(None, map(_LABEL.fullmatch, fields)), None)
    if not label or not (in_own_section or label["own"]):
        return
    below = next(filter(None, map(_plain, lines[index + 1 : index + 12])), "#")
    said = re.sub(r" \| [^|:：]{1,30}[:：].*", "", label["said"] or "").strip()
    if said:
        heads_a_column = re.match(r"\|[ :]*-", below) and state_of(said) not in _SPELLINGS
        if not heads_a_column:
            yield state_of(said)
    elif not _LABEL.fullmatch(below) and not below.startswith(("#", "|", "yaml", "yml")):
        yield state_of(below)


def _title(text: str) -> str:
    for line in outline(text):
        is_title = line.level == 1 or (line.level == 2 and re.match(r"Story \d", line.text))
        if is_title and line.raw.startswith("#"):
            return re.sub(r"^\W+", "", one_line(line.text))
    return ""


def read_story(path: Path) -> StoryFile | None:
    """None for a file that is no story, such as an index, an epic, a retrospective or notes."""
    story_id, name = leading_id(path.stem), path.stem.lower()
    try:
        text = plain_spaces(printable(read_text(path, "story")))
    except BatonError as error:
        return (
            None
            if _OTHER_KIND.match(name)
            else StoryFile(story_id or path.stem, str(error), [], path, name, 0)
        )
    is_markdown = path.suffix.lower() == ".md"
    statuses = own_statuses(text if is_markdown else f"```yaml\n{text}\n```")
    heading = _title(text) if is_markdown else ""
    named, in_heading = _LEADING_ID.match(heading), leading_id(heading)
    is_titled = bool(named and named["story"])  # as in "Story 1.2: Sign in"
    if is_titled and (
        f"{in_heading}.".startswith(f"{story_id}.") or f"{story_id}.".startswith(f"{in_heading}.")
    ):
        story_id = in_heading  # the name alone cannot say where the id of 1-2-3-step.md ends
    story_id = story_id or in_heading
    is_about = bool(_ABOUT_A_STORY.search(f"{name} {heading}"))
    is_other = _OTHER_KIND.match(name) or _OTHER_KIND.match(heading)
    if not is_titled and (is_other or not _seems_a_story(story_id, statuses, is_about)):
        return None
    title = heading[named.end() :].lstrip(" :：.-–—") if named else heading
    return StoryFile(story_id or path.stem, title, statuses, path, name, 2 * is_titled + (not is_about))


def _seems_a_story(story_id: str, statuses: list[str], is_about: bool) -> bool:
    """For a file whose title does not call it a story."""
    if is_about:  # a report or a review, unless it is in a story's state: "1.2 Sales report"
        return bool(story_id) and any(status in _SPELLINGS for status in statuses)
    # A word and a number may be a ticket such as BUG-7, or notes such as oauth2-options.md.
    return bool(statuses or re.match(r"(?:BUG|FIX|US|STORY)?[-_]?\d", story_id))
