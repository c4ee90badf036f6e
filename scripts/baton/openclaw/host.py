"""What the OpenClaw that runs the model can do, and the form in which it takes a tool call."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Optional

from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.base.stored import State, Stored
from baton.openclaw.release import Release, find_release
from baton.openclaw.setup import Setup, load_setup

Call = dict[str, Any]  # {"tool": ..., "args": ...}


class Where(State):
    """The OpenClaw that a run was started for."""

    config = Stored[Optional[str]]("config", None)
    release = Stored[Optional[str]]("openclaw_version", None)


class Host:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._config, self._version = Where(settings).config, Where(settings).release

    @cached_property
    def _loaded(self) -> Setup | BatonError:
        try:
            return load_setup(self._config, self._version)
        except BatonError as error:
            return error

    def reload(self) -> None:
        """Read the config afresh when it is next needed."""
        self._version = self._version or str(self.release)
        self.__dict__.pop("_loaded", None)

    @property
    def setup(self) -> Setup:
        """Raises BatonError if the config cannot be read."""
        if isinstance(self._loaded, BatonError):
            raise self._loaded
        return self._loaded

    def setting(self, *keys: str) -> Any:
        """A config value. None without a config, so that a run goes on if the file has moved."""
        return None if isinstance(self._loaded, BatonError) else self._loaded.config.get(*keys)

    @cached_property
    def release(self) -> Release:
        return find_release(self._version) if isinstance(self._loaded, BatonError) else self._loaded.release

    def spell(self, calls: Sequence[Call], code_mode: bool = False) -> list[str]:
        """A line for each call: the tool that the model sees, then its arguments. In Code Mode, one cell."""
        if code_mode and calls:
            return [f"exec {_json({'code': ';'.join(map(_statement, calls))})}"]
        return [self._line(call) for call in calls]

    def _line(self, call: Call) -> str:
        tool, args = call["tool"], call["args"]
        mode = self._search_mode() if tool not in ("exec", "write") else ""  # those two are never hidden
        if mode == "code":
            tool, args = (
                "tool_search_code",
                {"code": f"return await openclaw.tools.call({_json(tool, args)});"},
            )
        elif mode:
            tool, args = "tool_call", {"id": tool, "args": args}
        return f"{tool} {_json(args)}"

    def _search_mode(self) -> str:
        given = self.setting("tools", "toolSearch")
        if given is None:
            return "tools" if self.release.has("tool_search") else ""
        if not given or dig(given, "enabled") is False:
            return ""
        return str(dig(given, "mode") or "code")


def _statement(call: Call) -> str:
    """Shows only what the model needs: the scheduler would answer with the whole job."""
    tool, args = call["tool"], call["args"]
    made = f"await {tool}({_js(args)})"
    if tool == "exec" and not args.get("background"):
        return f"text(({made}).aggregated)"
    return f"json({made})" if tool.startswith("sessions_") else made


def js_string(text: str) -> str:
    """A JavaScript literal. A model copies it out of nested JSON, so it has no escapes where it can."""
    if text.isprintable() and "\\" not in text:
        if "'" not in text:
            return f"'{text}'"
        if "`" not in text and "${" not in text:
            return f"`{text}`"
    return _json(text)


def _js(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_js(item)}" for key, item in value.items()) + "}"
    return js_string(value) if isinstance(value, str) else _json(value)


def _json(*values: object) -> str:
    return ",".join(json.dumps(value, ensure_ascii=False, separators=(",", ":")) for value in values)
