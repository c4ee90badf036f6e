"""Targets, launching and closing, in real tmux."""

import os
import subprocess
import sys

import pytest

from baton.base.errors import BatonError
from baton.base.process import table
from baton.core.store.folders import find_run
from baton.driver.detach import detach
from baton.terminal import launch, processes
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.terminal.send import deliver, message
from baton.terminal.tmux import Tmux
from rigs.cli_model import Bash
from rigs.pane_plans import task
from rigs.terminals import CLIS
from rigs.tools import SCRIPTS, TOOLS, until

pytestmark = pytest.mark.real


def send_now(terminal, text, key=""):
    return deliver(terminal, message(text, key=key), wait=0)


@pytest.fixture
def tmux(inside):
    return Tmux(inside.tmux.socket)


def test_targets_match_exactly_whatever_the_base_index(rig, tmux):
    (rig.folder / "home/.tmux.conf").write_text("set -g base-index 1\nset -g pane-base-index 1\n")
    dev, other = (rig.tmux.open("cat", session="shop-2", window=name) for name in ("dev", "v1.2 开发"))
    for target in ("shop-2:dev", "shop-2:1", "shop-2:1.1", "shop-2:dev.1", dev):
        assert tmux.find(target).id == dev
    assert tmux.find("shop-2:v1.2 开发").id == other
    for target in ("shop:dev", "shop-2:de", "shop-2:0", "shop-2:d*", "shop-2", "dev", ""):
        with pytest.raises(BatonError, match=r"shop-2:1\.1 \(dev, \w+\), shop-2:2\.1"):
            tmux.find(target)


@pytest.mark.parametrize("cli", CLIS)
def test_a_cli_is_launched_with_its_model_and_is_then_ready(rig, cli):
    words = " ".join([*profile(cli).model_args("some-model"), *profile(cli).permission_args("edits")])
    settings = [rig.folder / "home" / name for name in (".claude/settings.json", ".gemini/settings.json")]
    before = [path.read_bytes() for path in settings]
    assert rig.send("new:dev", "--launch", rig.project, "--cli", cli, f"--args={words}")["state"] == "ready"
    assert rig.send("new:dev", "Hello")["sent"]
    until(lambda: rig.model.prompts == ["Hello"])
    assert cli == "gemini" or rig.model.heard[0].body["model"] == "some-model"  # Gemini's is in the URL
    assert [path.read_bytes() for path in settings] == before


@pytest.mark.parametrize("cli", CLIS)
def test_a_trust_dialog_is_foreseen_and_left_to_a_person(rig, tmux, cli):
    folders = [rig.project, rig.folder / "other", rig.project / "below", rig.project / "repository"]
    folders.append(rig.folder / "repository")
    for number, folder in enumerate(folders):
        folder.mkdir(exist_ok=True)
        if folder.name == "repository":
            subprocess.run(["git", "init", "-q", folder], check=True)
        terminal, blocked = launch.launch(tmux, launch.cli_window(cli, "new", f"w{number}", folder))
        assert (blocked and blocked.state) == (None if profile(cli).trusts(folder) else "needs_input"), folder
        assert send_now(terminal, "Hello").sent == (not blocked)
    assert not profile(cli).trusts(folders[-1])


def test_only_what_baton_started_is_closed(rig, tmux):
    rig.tmux.open("cat", session="mine", window="notes")
    for session, name in (("mine", "dev"), ("team", "dev"), ("team", "1")):
        launch.start(tmux, launch.Window(session, name, str(rig.project), ["cat"]))
    with pytest.raises(BatonError, match="did not create"):
        launch.start(tmux, launch.Window("mine", "notes", str(rig.project), ["cat"]), restart=True)
    assert [launch.close(tmux, *place) for place in (("mine", "notes"), ("tea",), ("team", "1"))] == [0, 0, 1]
    assert rig.tmux.windows() == ["mine:notes", "mine:dev", "team:dev"]
    assert [launch.close(tmux, session) for session in ("mine", "team")] == [1, 1]
    assert rig.tmux.windows() == ["mine:notes"]


def test_a_plain_command_gets_its_words_untouched_and_knows_its_pane(rig, tmux):
    code = "import sys; from baton.terminal.tmux import own_pane; print(*own_pane(), sys.argv[1:]); input()"
    words = ["$HOME", ";", "a b;", "#{pane_id}"]
    pane = launch.start(
        tmux, launch.Window("team", "driver", str(SCRIPTS), [sys.executable, "-Bc", code, *words])
    )
    rig.tmux.shows(pane.id, f"{rig.tmux.socket} {pane.id} {words}")


def test_ps_finds_the_same_foreground_as_proc(rig, tmux, monkeypatch):
    pane = rig.tmux.open("bash", "--norc")
    rig.tmux("send-keys", "-t", pane, "cat", "Enter")
    until(lambda: tmux.find(pane).command == "cat")
    [from_proc] = processes.foreground(tmux.find(pane))
    monkeypatch.setattr(table, "has_proc", lambda: False)
    found = processes.foreground(tmux.find(pane))
    assert [process[:2] for process in found] == [(from_proc.pid, ["cat"])] == [from_proc[:2]]
    assert [os.path.basename(process.program) for process in found] == ["cat"]


def test_a_fingerprint_ignores_the_spinner_and_follows_the_work(rig, tmux):
    rig.model.answer = lambda heard: rig.held("Finished.")
    terminal = Terminal(tmux, tmux.find(rig.open("codex")))
    until(lambda: send_now(terminal, "Think", key="once").sent)
    rig.tmux.shows(terminal.pane.id, "Demo task")
    before, screen = terminal.fingerprint(), terminal.text
    until(lambda: terminal.look() and terminal.text != screen)
    assert terminal.fingerprint() == before
    assert send_now(terminal, "Hurry").state == "busy"
    rig.gate.set()
    until(lambda: terminal.look().state == "idle")
    assert terminal.fingerprint() != before
    assert send_now(terminal, "Think", key="once").sent
    assert rig.model.prompts == ["Think"]


def test_an_older_codex_starts_and_is_driven_though_it_lacks_a_flag_and_a_framed_box(rig):
    def answer(heard):
        return Bash("touch no.txt", escalate=True) if "Clean" in heard.text else "Finished.\n[DONE]"

    rig.model.answer = answer
    rig.env["PATH"] = f"{TOOLS}/codex-0.155.1/node_modules/.bin:{rig.env['PATH']}"
    assert rig.send("new:dev", "Hello\n\nthere", "--launch", rig.project, "--cli", "codex")["sent"]
    assert rig.detect("new:dev", "--wait", 60)["evidence"] == "marker in transcript"
    assert "0.155.1" in rig.tmux.screen("new:dev")
    assert rig.send("new:dev", "Clean up")["sent"]
    assert rig.detect("new:dev", "--wait", 60)["state"] == "needs_input"
    assert rig.send("new:dev", "y")["state"] == "needs_input"
    assert rig.model.prompts == ["Hello\n\nthere", "Clean up"]


def test_a_pane_does_not_get_the_gateways_secrets_from_the_tmux_server(rig, tmux):
    rig.tmux.open("cat", session="shop", window="mine")
    tmux.run(["set-environment", "-g", "OPENCLAW_GATEWAY_TOKEN", "made-up-token-4711"])
    for name, is_driver in (("worker", False), ("driver", True)):
        argv = ["sh", "-c", f"env > part; mv part {name}.env"]
        launch.start(tmux, launch.Window("shop", name, str(rig.folder), argv, is_driver=is_driver))
        until((rig.folder / f"{name}.env").exists)
        assert ("made-up-token-4711" in (rig.folder / f"{name}.env").read_text()) is is_driver


def test_a_server_that_baton_starts_has_no_gateway_secret_but_its_driver_has(rig, tmux, monkeypatch):
    token = "made-up 'token' $4711"
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", token)
    plan = rig.plan({"dev": {"via": "command", "argv": ["true"]}}, task("a"), tier=2)  # it awaits consent
    run = find_run(rig.orchestrate("start", plan, "--socket", tmux.socket)["run"])
    detach(run, "shop")
    [driver] = tmux.panes()
    assert table.environments([driver.pid])[driver.pid]["OPENCLAW_GATEWAY_TOKEN"] == token
    started_with = tmux.run(["show-environment", "-g"], ["list-panes", "-aF", "#{pane_start_command}"])
    assert "HOME=" in started_with and "4711" not in started_with
