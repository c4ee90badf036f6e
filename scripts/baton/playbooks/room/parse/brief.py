"""Reading BRIEF.md, and the roles that it and the room's roles/ folder add."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baton.base.errors import BatonError, suggest
from baton.base.files import read_text
from baton.base.markdown import without_comments
from baton.base.text import one_line
from baton.playbooks.room.parse.lines import DASH, bare, gist, is_placeholder, labelled, tidy
from baton.playbooks.room.parse.sections import LABEL, Heading, headings
from baton.playbooks.room.roles import (
    ALL,
    MAX_ROLES,
    STAFF,
    Role,
    built_in,
    is_plain_name,
    names_of,
    split_names,
)

MAX_BRIEF = 64 * 1024  # it goes into every role's prompt

_ROLES = re.compile(
    r"(?:(?:the|selected|suggested|recommended|required|proposed|needed|active|core|war.room|which|specialist"
    r"|agent) ){0,3}(?:roles?|agents?|specialists|experts)"
    r"(?: (?:needed|required|selected|involved|wanted|list|roster|selection"
    r"|to \w+|for this \w+|in the room))?\??"
    r"|who .{0,30}(?:in|join|attends?) th(?:e|is) (?:war.)?(?:room|session)\??"
    r"|(?:参与|专家|建议|推荐|所需|需要|参会)?的?(?:角色|智能体|专家| ?agents?)(?:列表|名单|配置)?",
    re.I,
)
# These may as well be about the user's own people, so they count only if a role is named in capitals.
_PEOPLE = re.compile(
    r"(?:(?:the|war.room|agent) ){0,2}(?:team|participants|cast|crew|roster|panel|line-?up)"
    r"|who .*|团队|成员|参与者|阵容",
    re.I,
)
_OTHERS = re.compile(
    r"project|problem|goals?|constraints?|(?:known )?risks|success criteria|anything else|notes"
    r"|项目|问题|目标|约束|(?:已知)?风险|成功标准|其他",
    re.I,
)


Lines = list[tuple[int, str]]  # each with its number


class Brief(NamedTuple):
    text: str
    said: list[str]  # the lines that the user filled in, the roles apart
    chosen: list[str]  # the specialists that it names
    roles: dict[str, Role]  # every role that the room knows
    unread: Lines  # with none chosen: a line that looks like a list of roles


def read_brief(room: Path) -> Brief:
    path = room / "BRIEF.md"
    return parse_brief(read_text(path, "brief", MAX_BRIEF), str(path), _role_files(room / "roles"))


def parse_brief(text: str, where: str, own: Mapping[str, Role]) -> Brief:
    text = without_comments(text)
    roles = {**built_in(), **own}
    said, listed, likely = _split(text, names_of(roles))
    if not said:
        raise BatonError(f"{where} is not filled in. Say there what the project is and what it must achieve.")
    chosen = [name for number, line in listed for name in read_line(line, roles, f"{where}:{number}")]
    specialists = [name for name in dict.fromkeys(chosen) if name not in STAFF]
    if len(specialists) > MAX_ROLES:
        raise BatonError(
            f"{where} names {len(specialists)} roles, over the limit of {MAX_ROLES}. Split the work."
        )
    names = names_of(roles)
    roles = {name: role._replace(after=_needs(name, role.after, names)) for name, role in roles.items()}
    unread = [] if specialists else [(number, one_line(line, 120)) for number, line in likely[:1]]
    return Brief(tidy(text), [line for _, line in said], specialists, roles, unread)


def _looks_listed(line: str, names: Mapping[str, str]) -> bool:
    """Whether the line starts with a role's name in capitals, or holds several."""
    codes = {word for word in re.findall("[A-Z]{2,}", line) if role_named(word, names)}
    first = re.split(f"{DASH}|[:：(（,，]", line)[0].strip()
    return first in codes or len(codes) > 1 or len(only_roles(line, names)) > 1


def _split(text: str, names: Mapping[str, str]) -> tuple[Lines, Lines, Lines]:
    """What the brief says, its list of roles, and the lines of the first that may be meant as such a list."""
    said: Lines = []
    listed: Lines = []
    likely: Lines = []
    for title, lines in _parts(text, names):
        marked = [entry for entry in lines if _looks_listed(entry[1], names)]
        if _ROLES.fullmatch(title) or (marked and _PEOPLE.fullmatch(title)):
            listed += lines
            continue
        said += lines
        # Under "Known risks", a line such as "Security" is no role.
        loose = [] if _OTHERS.fullmatch(title) else lines
        likely += marked or [entry for entry in loose if only_roles(re.split(DASH, entry[1])[0], names)]
    return said, listed, likely


def _parts(text: str, names: Mapping[str, str]) -> list[tuple[str, Lines]]:
    """Each section's title and the lines that say something. Sub-headings do not end a list of roles."""
    titles = {heading.line: heading for heading in headings(text)}
    parts: list[tuple[str, Lines]] = [("", [])]
    list_level = LABEL
    for index, raw in enumerate(text.split("\n")):
        line, heading = re.sub(r"^\[[xX]\] ", "", bare(raw)), titles.get(index)
        title = _title(heading)
        is_label = any(pattern.fullmatch(title) for pattern in (_ROLES, _PEOPLE, _OTHERS))
        if heading and list_level < heading.level < LABEL:
            role = role_named(re.split(DASH, title)[0], names)  # its description follows
            parts += [("roles", [(index + 1, role)]), ("", [])] if role else [("roles", [])]
            line = "" if role else heading.rest
        elif heading and (heading.level < LABEL or is_label):
            parts.append((title, []))
            line = heading.rest if is_label else ""
            list_level = heading.level if _ROLES.fullmatch(title) else LABEL
        if not is_placeholder(line) and not re.match(r"\s*[-*+] \[ \]", raw):
            parts[-1][1].append((index + 1, line))
        if heading and heading.rest and heading.level == LABEL and is_label:
            parts.append(("", []))  # "Roles: ARCH, PM" is the whole list
    return parts


def _title(heading: Heading | None) -> str:
    return re.split("[:：(（]", heading.title)[0].strip() if heading else ""


def _needs(name: str, after: Sequence[str], names: Mapping[str, str]) -> list[str]:
    needed = (
        known_role(role, names, f"the role {name.upper()}") for role in after if not is_placeholder(role)
    )
    return [role for role in needed if role not in STAFF]


def _role_files(folder: Path) -> dict[str, Role]:
    """Each roles/NAME.md describes a new role, or replaces the description of a built-in one."""
    roles, known = {}, built_in()
    for path in sorted(folder.glob("[!.]*.[mM][dD]")):
        text = without_comments(read_text(path, "role", MAX_BRIEF)).strip()
        name = names_of(()).get(gist(path.stem)) or new_name(path.stem, str(path))
        if not text:
            raise BatonError(f"{path} is empty. Say there what the role covers and delivers, or remove it.")
        needs = [value for line in text.split("\n") if (value := labelled(bare(line), AFTER))]
        roles[name] = Role(split_names(needs[0]) if needs else known.get(name, Role()).after, text)
    return roles


AFTER = "after|needs|depends on|依赖于?"

_LINE = re.compile(
    r"(?P<name>[^(（:：]+?) ?"
    rf"(?:[(（](?:{AFTER})[ :：]*(?P<after>[^)）]*)[)）])? ?"
    rf"(?:(?:[:：]|{DASH})(?P<charter>.*))?",
    re.I,
)
_REMARK = re.compile(rf"[(（](?!{AFTER})[^()（）]*[)）]", re.I)
_JOB_WORD = re.compile(
    "(?:agent|specialist|expert|engineer|analyst|advisor|lead|专家|工程师|顾问|负责人|智能体)$"
)
_TABLE_HEAD = re.compile("roles?|agents?|specialists?|name|角色|智能体", re.I)


def role_named(written: str, names: Mapping[str, str]) -> str:
    """The role that "SEC", "security" or "Security expert" means. Empty if there is none."""
    return names.get(gist(written)) or names.get(_JOB_WORD.sub("", gist(written)), "")


def only_roles(text: str, names: Mapping[str, str]) -> list[str]:
    """The roles in a text that names nothing else."""
    found = [role_named(name, names) for name in split_names(_REMARK.sub("", text))]
    return found if all(found) else []


def read_line(line: str, roles: dict[str, Role], where: str) -> list[str]:
    """The roles on one line. A role that the line describes is added to `roles`."""
    names, line = names_of(roles), _REMARK.sub("", line).strip()
    found = _LINE.fullmatch(line)
    written, charter = (found["name"], (found["charter"] or "").strip()) if found else (line, "")
    known = [role for name in split_names(written) if (role := role_named(name, names))]
    if not known and (
        only_roles(charter, names) or line.endswith((":", "：")) or _TABLE_HEAD.fullmatch(written)
    ):
        return only_roles(charter, names)  # "Wave 1: ARCH, PM", a lead-in, or the head of a table
    if not found or not (charter or found["after"] is not None):
        return [role for name in re.split("[,，、;；]", written) for role in _listed(name, names, where)]
    if charter and not known:
        known = [new_name("-".join(split_names(written)), where)]
        roles[known[0]] = Role(charter=charter)
    elif not known or "/" not in written:
        known = _listed(written, names, where)
    for role in known if found["after"] is not None else ():
        roles[role] = roles[role]._replace(after=split_names(found["after"]))
    return known


def _listed(text: str, names: Mapping[str, str], where: str) -> list[str]:
    """In MKT/PR the slash may join two names for one role, so one known name is enough."""
    written = split_names(text)
    known = [role for name in written if (role := role_named(name, names))]
    if known and "/" in text:
        return known
    spaced = ([name] if role_named(name, names) else name.split() for name in written)
    return [known_role(name, names, where) for words in spaced for name in words]


def known_role(name: str, names: Mapping[str, str], where: str) -> str:
    if not role_named(name, names):
        nearest = suggest(name, {role.upper() for role in names.values()})
        raise BatonError(
            f"{where}: there is no role {name[:80]!r}. {nearest} "
            "To add a role, describe it on a line of its own: NAME (after PM): what it delivers."
        )
    return role_named(name, names)


def new_name(written: str, where: str) -> str:
    name = "-".join(written.lower().split())
    if not is_plain_name(name, 24) or name == ALL:
        raise BatonError(
            f"{where}: {written[:80]!r} cannot name a role. Use up to 24 letters, digits and '-'."
        )
    return name
