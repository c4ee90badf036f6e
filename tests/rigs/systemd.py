"""A real systemd user manager for one test, which runs a stand-in for the gateway's service.

It has a control group, a /run and a runtime folder of its own, and starts no unit but the test's.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from rigs.tools import until

SERVICE = "openclaw-gateway.service"
# In these namespaces it sees only its own control group. The folder in /run tells it that systemd booted.
_START = """echo $$ >"$0/cgroup.procs" && exec unshare --mount --cgroup sh -ec '
mount -t tmpfs tmpfs /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/user@0.service; echo $$ >/sys/fs/cgroup/user@0.service/cgroup.procs
mount -t tmpfs tmpfs /run; mkdir -p /run/systemd/system
exec /lib/systemd/systemd --user --unit=basic.target'"""


class Manager:
    def __init__(self, env):
        self.env = env

    def systemctl(self, *words):
        return subprocess.run(["systemctl", "--user", *words], env=self.env, capture_output=True, text=True)

    def in_service(self, line, cwd):
        """Start the service, with OpenClaw's KillMode, and return once it has run a line as `exec` would."""
        ended = Path(self.env["XDG_RUNTIME_DIR"], "ended")
        script = ended.with_name("exec.sh")
        script.write_text(f"({line}) >{ended}.out 2>&1; mv {ended}.out {ended}; exec sleep 300")
        options = [
            f"--unit={SERVICE}",
            "--property=KillMode=mixed",
            f"--working-directory={cwd}",
            "--collect",
        ]
        argv = [
            "systemd-run",
            "--user",
            *options,
            "--setenv=OPENCLAW_SHELL=exec",
            "--setenv=PATH",
            "sh",
            script,
        ]
        subprocess.run(argv, env=self.env, check=True)
        until(ended.exists, 120, "the command in the service")
        said = ended.read_text()
        ended.unlink()
        return said

    def stop_service(self):
        assert self.systemctl("stop", SERVICE).returncode == 0


@contextlib.contextmanager
def user_manager(env):
    """Needs root. Everything that was started under it ends with the block."""
    hierarchy = next(filter(Path.is_dir, map(Path, ("/sys/fs/cgroup/unified", "/sys/fs/cgroup"))))
    group = hierarchy / f"baton-test-{os.getpid()}"
    with tempfile.TemporaryDirectory() as runtime:
        units = Path(runtime, "units")
        units.mkdir()
        (units / "basic.target").write_text("[Unit]\nWants=dbus.socket\n")
        for name in ("dbus.socket", "dbus.service"):
            shutil.copy(f"/usr/lib/systemd/user/{name}", units)
        manager = Manager({**env, "XDG_RUNTIME_DIR": runtime})
        paths = {"SYSTEMD_UNIT_PATH": f"{units}:{runtime}/systemd/transient"}
        paths.update(SYSTEMD_GENERATOR_PATH="/nonexistent", SYSTEMD_ENVIRONMENT_GENERATOR_PATH="/nonexistent")
        group.mkdir()
        process = subprocess.Popen(["sh", "-c", _START, group], env={**manager.env, **paths})
        try:
            until(Path(runtime, "bus").exists, what="systemd to start")
            yield manager
        finally:
            (group / "cgroup.kill").write_text("1")
            process.wait()
            until(lambda: "populated 0" in (group / "cgroup.events").read_text())
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)
