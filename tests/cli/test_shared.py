"""What the playbooks' commands have in common."""

import shlex

import pytest

from baton.base.text import language
from baton.core.store.folders import create_run
from baton.report.status import attach_command


@pytest.mark.parametrize("group", [[], ["project"], ["team"]])
def test_help_lists_the_commands_and_no_command_is_a_failure(desk, group):
    asked, bare = desk.plain(*group, "--help"), desk.plain(*group)
    assert (asked.returncode, bare.returncode) == (0, 2)
    assert asked.stdout == bare.stdout
    assert ("\n  init " if group else "\n  start ") in asked.stdout


@pytest.mark.parametrize(("playbook", "file"), [("project", "project-brief.md"), ("team", "shop.md")])
def test_json_may_come_first_and_the_language_in_capitals(desk, playbook, file):
    done = desk.plain(playbook, "--json", "init", "shop", "--lang", "ZH")
    assert done.stdout.startswith("{"), done.stderr
    [written] = desk.folder.rglob(file)
    assert language(written.read_text(encoding="utf-8")) == "zh"


def test_a_socket_with_a_space_stays_one_word(tmp_path):
    run = create_run(tmp_path, {"goal": "Test", "lang": "en", "socket": "/my work/socket"})
    assert shlex.split(attach_command(run, "crew")) == [
        "tmux",
        "-S",
        "/my work/socket",
        "attach",
        "-t",
        "crew",
    ]
