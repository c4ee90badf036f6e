"""A private tmux server that ends with its test."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from rigs.tools import program, until


class Server:
    def __init__(self, socket, env):
        self.socket, self.env = socket, env

    def __call__(self, *args, check=True):
        """Run a tmux command on this server and return its output."""
        argv = [program("tmux"), "-u", "-S", self.socket, *map(str, args)]
        done = subprocess.run(argv, env=self.env, capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def open(self, *argv, session="work", window="main", cwd=None, width=120):
        """Start a program in a new window, as a user would, and return the pane's id."""
        if session in self("list-sessions", "-F", "#{session_name}", check=False).splitlines():
            where = ["new-window", "-t", f"={session}:"]
        else:
            where = ["new-session", "-s", session, "-x", width, "-y", 40]
        named = ["-d", "-P", "-F", "#{pane_id}", "-n", window, "-c", cwd or self.env["HOME"]]
        return self(*where, *named, "env", *argv).strip()

    def screen(self, target):
        return self("capture-pane", "-p", "-t", target)

    def shows(self, target, text):
        """Wait until the pane shows the text."""
        until(lambda: text in self.screen(target), what=f"{text!r} in {target}")

    def windows(self):
        return self("list-windows", "-a", "-F", "#{session_name}:#{window_name}", check=False).splitlines()

    def kill(self):
        """End the server and whatever still runs in its panes."""
        panes = self("list-panes", "-a", "-F", "#{pane_dead} #{pane_pid}", check=False).splitlines()
        self("kill-server", check=False)
        for dead, pid in map(str.split, panes):
            if dead == "0":
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(int(pid), signal.SIGKILL)


@contextlib.contextmanager
def tmux_server(env):
    """Pass `.socket` to Baton as --socket. The server starts with its first session, whoever creates it."""
    # A socket's path may be about 100 bytes long, and pytest's folders are longer.
    folder = tempfile.mkdtemp(prefix="baton-")
    server = Server(str(Path(folder, "tmux")), env)
    try:
        yield server
    finally:
        server.kill()
        shutil.rmtree(folder, ignore_errors=True)  # a role's last reload may still be taking its lock there
