"""One line of a brief's list of roles, under the names that people use."""

from __future__ import annotations

import re
from collections.abc import Mapping

from baton.base.errors import BatonError, suggest
from baton.playbooks.room.parse.lines import DASH, gist
from baton.playbooks.room.roles import ALL, Role, is_plain_name, names_of, split_names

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
