import os
from pathlib import Path

import pytest

from baton.git import checkout
from rigs.repos import GIT_CONFIG, Developer, Shop


@pytest.fixture
def shop(tmp_path, env, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    Path(env["HOME"], ".gitconfig").write_text(GIT_CONFIG)
    folder = tmp_path.resolve() / "my 项目"
    folder.mkdir()
    monkeypatch.setattr(checkout, "LOCK_PATIENCE", 0)
    return lambda *args, **fields: Shop(folder, *args, **fields)


@pytest.fixture
def user(shop):
    return Developer(shop())
