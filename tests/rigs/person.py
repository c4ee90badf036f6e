"""A person at a shell, with the skill installed outside the checkout and linked as `baton`."""

import shlex
import subprocess
from pathlib import Path

from rigs.bundle import NAME, bundle_files, copy_files
from rigs.repos import GIT_CONFIG, sh


class Person:
    """Works in the project of a `Terminals` rig."""

    def __init__(self, rig):
        self.rig, self.project, self.home = rig, rig.project, Path(rig.env["HOME"])
        self.skill = copy_files(bundle_files(), self.home / ".claude/skills" / NAME)
        link = self.home / ".local/bin/baton"
        link.parent.mkdir(parents=True)
        link.symlink_to(self.skill / "scripts/orchestrate.py")
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        rig.env["PATH"] = f"{link.parent}:{rig.env['PATH']}"
        (self.home / ".profile").write_text(f"PATH={shlex.quote(rig.env['PATH'])}\n")  # for a login shell

    def commit(self, files):
        """Make the project a repository with these files."""
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text, encoding="utf-8")
        self.run("git init -q && git add . && git commit -qm Begin").check_returncode()

    def git(self, arguments):
        return sh(self.project, f"git {arguments}")

    def run(self, line):
        """With no terminal, as in a script or in CI."""
        done = subprocess.run(
            ["bash", "-c", line],
            cwd=self.project,
            env=self.rig.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        print(f"$ {line}\n{done.stderr}{done.stdout}")
        return done

    def sit_down(self, columns=80):
        """Open a shell in a real terminal."""
        self.pane = self.rig.tmux.open("PS1=ready>", "bash", "--norc", cwd=self.project, width=columns)
        self.sees("ready>")

    def types(self, line):
        self.rig.tmux("send-keys", "-t", self.pane, "-l", line)
        self.presses("Enter")

    def presses(self, key):
        self.rig.tmux("send-keys", "-t", self.pane, key)

    def sees(self, text):
        self.rig.tmux.shows(self.pane, text)

    def screen(self):
        """All that has been shown, with the lines that the terminal wrapped joined again."""
        return self.rig.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", self.pane)
