"""OpenClaw configs for tests: the recorded cases, small builders, and check_config run in process."""

import contextlib
import io
import json
import os
from pathlib import Path
from unittest import mock

import pytest

from baton.cli import check_config
from rigs.tools import REPO

CASES = REPO / "tests/data/configs"
OLD, NEW = "2026.4.15", "2026.9.6"
OPEN = {"agentToAgent": {"enabled": True}, "sessions": {"visibility": "all"}}


def third_party(name):
    if not os.environ.get("BATON_THIRD_PARTY"):
        pytest.skip("set BATON_THIRD_PARTY to the folder of third-party data")
    return Path(os.environ["BATON_THIRD_PARTY"]) / name


def expected_rows(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def row_id(row):
    return "-".join(row.get(key, "") for key in ("file", "openclaw", "from", "to", "from_session"))


def team(tools=None, main=None, **sections):
    """A config that every release loads, with the agents main, coder and writer."""
    roster = [{"id": "main", "default": True, **(main or {})}, {"id": "coder"}, {"id": "writer"}]
    agents = {"list": roster, **sections.pop("agents", {})}
    return {"agents": agents, "tools": {**OPEN, **(tools or {})}, **sections}


def save(folder, config, name="openclaw.json"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(config if isinstance(config, str) else json.dumps(config), encoding="utf-8")
    return path


def check(path, version, *args, env=None):
    """The --json report, after making sure that the exit status agrees with it."""
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    argv = ["--json", "--config", str(path), *(["--openclaw-version", version] if version else []), *args]
    with (
        mock.patch.dict(os.environ, {"PATH": "", **(env or {})}, clear=True),
        contextlib.redirect_stdout(out),
    ):
        status = check_config.main(argv)
    out.seek(0)
    report = json.load(out)
    assert status == ["OK", "WARN", "FAIL"].index(report["overall"])
    return report


def check_row(path, row):
    session = ["--from-session", row["from_session"]] if "from_session" in row else []
    return check(
        path, row["openclaw"], "--from", row["from"], "--to", row["to"], *session, env=row.get("env")
    )
