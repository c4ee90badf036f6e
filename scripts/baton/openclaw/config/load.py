"""Finding and reading openclaw.json as OpenClaw does. Nothing in Baton writes it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.base.files import MIB, read_text
from baton.openclaw.config.includes import MAX_TOTAL, Keys, Loader

Env = Mapping[str, str]

_FILE_NAMES = ("openclaw.json", "clawdbot.json")
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_DOTENV = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^#\n]*))""", re.M
)


class Config:
    """A loaded config. It holds secrets, so it has no repr that shows its contents."""

    def __init__(self, path: Path, raw: dict[str, Any], env: Env, included: list[tuple[Keys, Path]]) -> None:
        self.path = path
        self.raw = raw  # includes resolved, ${VAR} as written: what a patch must repeat
        self.env = env  # the process's variables, over those of .env, over the config's `env`
        self.included = included  # each included file, with the keys under which it lands
        self._room = MAX_TOTAL
        self.data: dict[str, Any] = self._substitute(raw)

    def get(self, *keys: str) -> Any:
        """The value at a path of keys, or None."""
        return dig(self.data, *keys)

    def _substitute(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._substitute(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._substitute(item) for item in value]
        return _VARIABLE.sub(self._variable, value) if isinstance(value, str) else value

    def _variable(self, match: re.Match[str]) -> str:
        text = match[0][1:] if match[1] else self.env.get(match[2]) or match[0]
        self._room -= len(text)
        if self._room < 0:
            raise BatonError(f"the config's variables expand to over {MAX_TOTAL // MIB} MiB. Shorten them.")
        return text


def expand_path(text: str, env: Env) -> Path:
    """An absolute path, with `~` standing for OpenClaw's home."""
    home = _setting(env, "HOME") or _setting(env, "USERPROFILE") or os.path.expanduser("~")
    home = _tilde(_setting(env, "OPENCLAW_HOME") or home, home)
    return Path(os.path.abspath(_tilde(text, home)))


def config_candidates(env: Env) -> list[Path]:
    """Where OpenClaw looks, in order. A variable that is set has no fallback."""
    if path := _setting(env, "OPENCLAW_CONFIG_PATH"):
        return [expand_path(path, env)]
    state = _setting(env, "OPENCLAW_STATE_DIR")
    folders = [state] if state else ["~/.openclaw", "~/.clawdbot"]
    return [expand_path(folder, env) / name for folder in folders for name in _FILE_NAMES]


def find_config(given: str | Path | None = None, env: Env = os.environ) -> Path:
    """The config's absolute path. `given` may be the file or its folder."""
    if given is None:
        candidates = config_candidates(env)
    else:
        path = expand_path(str(given), env)
        candidates = [path / name for name in _FILE_NAMES] if os.path.isdir(path) else [path]
    for path in candidates:
        if os.path.isfile(path):
            return path
    raise BatonError(
        f"no OpenClaw config at {' or '.join(map(str, candidates))}. "
        "Pass --config PATH; `openclaw config file` prints it."
    )


def load_config(given: str | Path | None = None, env: Env = os.environ) -> Config:
    """Find and read the config. Raises InvalidConfig where OpenClaw could not read it either."""
    path = find_config(given, env)
    variables = {**_dotenv(state_folder(path, env) / ".env"), **env}
    roots = _setting(variables, "OPENCLAW_INCLUDE_ROOTS").split(os.pathsep)
    loader = Loader(path, [expand_path(root.strip(), env) for root in roots if root.strip()])
    raw = loader.load()
    return Config(path, raw, {**_env_block(raw), **variables}, loader.included)


def state_folder(config_path: Path, env: Env) -> Path:
    state = _setting(env, "OPENCLAW_STATE_DIR")
    return expand_path(state, env) if state else config_path.parent


def _setting(env: Env, name: str) -> str:
    return env.get(name, "").strip()


def _tilde(text: str, home: str) -> str:
    return home + text[1:] if text == "~" or text.startswith(("~/", "~\\")) else text


def _dotenv(path: Path) -> dict[str, str]:
    text = read_text(path, "environment file") if os.path.isfile(path) else ""
    return {name: double or single or bare.strip() for name, double, single, bare in _DOTENV.findall(text)}


def _env_block(raw: dict[str, Any]) -> dict[str, str]:
    blocks = [block for block in (dig(raw, "env", "vars"), raw.get("env")) if isinstance(block, dict)]
    pairs = [pair for block in blocks for pair in block.items()]
    return {name: value for name, value in pairs if isinstance(value, str) and not _VARIABLE.search(value)}
