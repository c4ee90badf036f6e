"""Under a gateway that is a systemd service, whose restart kills all in its control group."""

import json
import os
import shlex
import sys
from pathlib import Path
from unittest import mock

import pytest

from baton.base.process import service
from baton.terminal import launch
from baton.terminal.tmux import Tmux, TmuxError
from released.user import WORKER as PANE_WORKER
from rigs.desk import WORKER, is_alive, task
from rigs.systemd import user_manager
from rigs.tmux import Server
from rigs.tools import SCRIPTS, until

USER_SERVICE = "0::/user.slice/user-1000.slice/user@1000.service/app.slice/openclaw-gateway.service\n"
IN_A_TERMINAL = "0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope\n"
NOTES_AND_RUNS = (
    '#!/bin/sh\necho "$*" >>"$HOME/scopes"\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n'
)


@pytest.fixture
def default_server(desk):
    """The one that plain `tmux` reaches."""
    desk.env["TMUX_TMPDIR"] = desk.env["TMPDIR"]
    folder = Path(desk.env["TMPDIR"], f"tmux-{os.getuid()}")
    yield Server(str(folder / "default"), desk.env)
    for name in ("default", "baton"):
        Server(str(folder / name), desk.env).kill()


@pytest.fixture
def systemd_run(desk, default_server, tmp_path, monkeypatch):
    """Puts this process in the service, and gives the stand-in for systemd-run, which refuses at first."""
    (tmp_path / "cgroup").write_text(USER_SERVICE)
    monkeypatch.setattr(service, "_CGROUP", tmp_path / "cgroup")
    program = tmp_path / "systemd-run"
    program.write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    env = {**desk.env, "OPENCLAW_SHELL": "exec", "PATH": f"{tmp_path}:{desk.env['PATH']}"}
    with mock.patch.dict(os.environ, env, clear=True):
        yield program


def window(name="dev"):
    return launch.Window("team", name, "/", ["sh", "-c", "echo $HOME; exec sleep 300"])


@pytest.mark.parametrize(
    ("cgroup", "variable", "dies"),
    [
        (USER_SERVICE, "OPENCLAW_SHELL", True),
        ("4:memory:/\n1:name=systemd:/system.slice/claw.service\n0::/\n", "OPENCLAW_SERVICE_MARKER", True),
        (IN_A_TERMINAL, "OPENCLAW_SHELL", False),
        ("0::/\n", "OPENCLAW_SHELL", False),
        ("0::/system.slice/ssh.service\n", "SSH_TTY", False),
    ],
)
def test_only_a_gateway_that_is_a_service_takes_its_processes_with_it(
    tmp_path, monkeypatch, cgroup, variable, dies
):
    (tmp_path / "cgroup").write_text(cgroup)
    monkeypatch.setattr(service, "_CGROUP", tmp_path / "cgroup")
    with mock.patch.dict(os.environ, {variable: "exec"}, clear=True):
        assert service.dies_with_gateway() == dies


@pytest.mark.real
def test_the_server_alone_starts_in_a_scope_and_no_programs_words_go_through_systemd(
    systemd_run, default_server
):
    systemd_run.write_text(NOTES_AND_RUNS)
    assert launch.socket_for_new_run() is None
    for name in ("dev", "qa"):
        launch.start(Tmux(), window(name))
    assert default_server.windows() == ["team:dev", "team:qa"]
    [start] = [line for line in (Path.home() / "scopes").read_text().splitlines() if "tmux" in line]
    assert start.startswith("--user --scope") and "new-session" in start and "$" not in start


@pytest.mark.real
def test_where_systemd_gives_no_scope_the_users_server_is_never_started(systemd_run, default_server):
    with pytest.raises(TmuxError, match="would die at the gateway's next restart.*--socket"):
        launch.start(Tmux(), window())
    assert launch.start(Tmux(launch.socket_for_new_run()), window()).socket.endswith("/baton")
    assert default_server.windows() == []
    default_server.open("cat")  # as the user does in a terminal
    assert launch.socket_for_new_run() is None
    assert launch.start(Tmux(), window()).socket == default_server.socket


@pytest.mark.real
@pytest.mark.long  # it needs root, systemd, a session bus and control groups that it may write
def test_work_and_the_users_sessions_come_through_a_restart_under_real_systemd(desk, default_server):
    orchestrate = shlex.join([sys.executable, str(SCRIPTS / "orchestrate.py")])
    (desk.folder / "script.json").write_text(json.dumps({"pane": {"hold": True}}))
    pane = {"via": "pane", "cli": "generic", "argv": [*PANE_WORKER, "--pane"], "session": "team"}
    agents = {"dev": {**pane, "env": {"STORY": str(desk.folder)}}, "*": {"via": "command", "argv": WORKER}}
    desk.plan(
        task("command", {"gate": desk.gate("go"), "say": "[DONE]"}), task("pane", agent="dev"), agents=agents
    )
    with user_manager(desk.env) as manager:
        manager.in_service(f"{orchestrate} run plan.json &", desk.folder)
        worker = desk.started("command")["pid"]
        until((desk.folder / "starts.jsonl").exists, what="the pane to begin")
        default_server.open("cat", session="mine")
        manager.stop_service()
        assert not is_alive(worker)
        assert {name.partition(":")[0] for name in default_server.windows()} == {"mine", "team"}

        desk.open("go")
        run = json.loads(manager.in_service(f"{orchestrate} drive --json", desk.folder))
    assert [(one["state"], one["attempt"]) for one in run["tasks"]] == [("done", 2), ("done", 1)]
