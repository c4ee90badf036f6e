"""The roles, the presets, and the waves that follow from who needs whose work."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from baton.base.errors import BatonError, suggest
from baton.base.files import is_device
from baton.playbooks.room.parse.lines import gist

PROOF, CHAOS, LEAD, ALL = "wave-0", "chaos", "lead", "all"
STAFF = (PROOF, CHAOS, LEAD)  # these take part in every session, outside the waves
REVERSE_WAVES = [["product"], ["reverse"]]
MAX_ROLES = 20

PRESETS = {
    "software": ("arch", "pm", "dev", "ux", "sec", "qa"),
    "business": ("pm", "research", "finance", "mkt", "legal"),
    "content": ("pm", "ux", "research", "mkt"),
    "hardware": ("arch", "dev", "ops", "sec", "qa"),
    "review": ("arch", "sec", "ops", "qa"),
}
_PRESET_NAMES = {
    "software": "softwaremvp mvp 软件 软件mvp",
    "business": "businessstrategy strategy 业务 业务战略 商业",
    "content": "contentcreative creative 内容 创意 内容创意",
    "hardware": "hardwareiot iot 硬件 硬件iot",
    "review": "architecturereview architecture archreview 架构评审 评审",
}

# Whose work each role needs, and the other names that it goes by.
_BUILT_IN = {
    "research": ("", "researcher marketresearch 调研 研究 研究员"),
    "arch": ("research", "architect systemarchitect architecture 架构 架构师"),
    "pm": ("research", "productmanager 产品经理"),
    "dev": ("arch pm", "developer development engineer engineering 开发 工程师"),
    "ux": ("pm", "design designer ui uiux uxdesigner 设计 设计师 用户体验"),
    "sec": ("arch", "security 安全"),
    "data": ("arch", "dataengineer 数据"),
    "ai-eng": ("arch", "aiengineer ai工程师"),
    "audio": ("arch", "音频"),
    "legal": ("pm", "lawyer compliance 法务 法律"),
    "finance": ("pm", "financial 财务"),
    "qa": ("dev ux sec", "tester testing quality qualityassurance 测试"),
    "ops": ("dev sec", "devops operations 运维"),
    "mkt": ("pm ux", "marketing marketer 市场 营销"),
    "product": ("", ""),
    "reverse": ("product", ""),
    PROOF: ("", "第0波 波次0"),
    CHAOS: ("", "devilsadvocate 唱反调者"),
    LEAD: ("", "orchestrator operator interceptor 协调者"),
}


class Role(NamedTuple):
    after: Sequence[str] = ()
    charter: str = ""  # the user's own description; empty for the built-in one


def built_in() -> dict[str, Role]:
    return {name: Role(after.split()) for name, (after, _) in _BUILT_IN.items()}


def names_of(roles: Iterable[str]) -> dict[str, str]:
    """Each role under every name that it goes by, in lower case and without spaces or punctuation."""
    aliases = {alias: name for name, (_, others) in _BUILT_IN.items() for alias in others.split()}
    return {**aliases, **{gist(name): name for name in (*_BUILT_IN, *roles)}}


def split_names(text: str) -> list[str]:
    parts = re.split(r"[,，、;；/|+&]|\band\b|\s[和与]\s", text)
    return [part.strip(" .。@") for part in parts if gist(part)]


def is_plain_name(name: str, longest: int) -> bool:
    """Whether it can be a folder's name on every system."""
    plain = re.fullmatch(r"[^\W_](?:[\w-]*[^\W_])?", name) if len(name) <= longest else None
    return bool(plain) and not is_device(name)


def preset_named(name: str) -> str:
    for preset, others in _PRESET_NAMES.items():
        if gist(name) in (preset, *others.split()):
            return preset
    raise BatonError(f"there is no preset {name[:80]!r}. {suggest(name, PRESETS)}")


def ancestors(name: str, roles: Mapping[str, Role]) -> set[str]:
    """Every role whose work this one builds on, however indirectly."""
    queue = list(roles[name].after) if name in roles else []
    for current in queue:
        queue += (needed for needed in roles[current].after if needed not in queue)
    return set(queue)


def waves(chosen: Sequence[str], roles: Mapping[str, Role]) -> list[list[str]]:
    """Each role in the first wave after all that it needs. A role left out passes its own needs on."""
    try:
        TopologicalSorter({name: role.after for name, role in roles.items()}).prepare()
    except CycleError as error:
        path = " -> ".join(error.args[1]).upper()
        raise BatonError(
            f"the roles wait for each other: {path}. Remove one of those `after` entries."
        ) from None
    left, found = list(chosen), []
    while left:
        found.append([name for name in left if not ancestors(name, roles).intersection(left)])
        left = [name for name in left if name not in found[-1]]
    return found


def seated(in_waves: Sequence[Sequence[str]], reverse: bool) -> list[str]:
    """Every role that takes part. One that others build on comes before them."""
    specialists = [role for wave in in_waves for role in wave]
    return [*specialists, CHAOS] if reverse else [PROOF, *specialists, CHAOS, LEAD]
