"""A user's folder in mid-flight, as one JSON file that can be brought back to life on any machine."""

import base64
import contextlib
import fcntl
import hashlib
import json
import os
import re
import sqlite3
import subprocess
import time
from pathlib import Path

from released.golden import places, without_paths
from released.stories import open_pane
from released.user import WORKER
from rigs.tools import until

FOLDER = Path(__file__).parents[1] / "data/released"
PANE_OPTIONS = ("@baton_claim", "@baton_note")
NO_PROCESS = 2**22 + 1  # above every pid that Linux gives out

# How each release ran a command worker. One that it started may outlive an update of the skill.
_SUPERVISORS = {
    "83ccb8c": """set -C; echo $$ >"$0/claim" || exit
brief=$1; shift; "$@" <"$brief" >|"$0/stdout" 2>|"$0/stderr"; echo $? >|"$0/exit" """,
    "6021714": """set -C; echo $$ >"$0/claim" || exit
set +C; exec >/dev/null; trap '' TERM
{ { (trap - TERM; shift; exec "$@") <"$1" 2>&1 >&8 8>&-; echo $? >"$0/exit"; } |
cat >"$0/stderr"; } 8>&1 | cat >"$0/stdout" """,
}
RELEASES = list(_SUPERVISORS)


def take(user):
    pane = _read_pane(user)
    stored = {"at": int(time.time()), "pane": pane, "files": {}}
    for path in sorted(user.folder.rglob("*")):
        stored["files"][str(path.relative_to(user.folder))] = _read(path)
    text = without_paths(json.dumps(stored, ensure_ascii=False, indent=1), user)
    text = re.sub(rf"(?<=port\\\": ){user.port}\b", "<port>", text)
    return (re.sub(rf"(?<=pid\\\": ){_pane_pid(user)}\b", "<pid>", text) if pane else text) + "\n"


def _read_pane(user):
    if not Path(user.tmux.socket).exists():
        return None
    return {name: user.tmux("show-options", "-pqv", "-t", "work:dev", name).strip() for name in PANE_OPTIONS}


def _pane_pid(user):
    return user.tmux("display-message", "-p", "-t", "work:dev", "#{pane_pid}").strip()


def _read(path):
    """None for a folder, and otherwise the file's text, SQL or bytes."""
    if path.is_dir():
        return None
    if path.name == "ledger.db":
        with contextlib.closing(sqlite3.connect(path)) as ledger:
            [(version,)] = ledger.execute("PRAGMA user_version")
            return {"sql": [*ledger.iterdump(), f"PRAGMA user_version = {version};"]}
    if path.name == "claim":
        return f"{NO_PROCESS}\n"
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(path.read_bytes()).decode()}


def restore(release, name, user, later=0):
    """Bring it back as if it had been stored `later` seconds ago, with its workers at work."""
    text = (FOLDER / release / f"{name}.json").read_text(encoding="utf-8")
    at, has_pane = (json.loads(text)[key] for key in ("at", "pane"))
    values = {**places(user), "<port>": str(user.port)}
    if has_pane:
        open_pane(user)
        values["<pid>"] = _pane_pid(user)
    for placeholder, value in values.items():
        text = text.replace(placeholder, value)

    def shifted(found):
        is_time = abs(int(found[0]) - at) < 10**6
        return str(int(found[0]) + int(time.time()) - at - later) if is_time else found[0]

    stored = json.loads(re.sub(r"(?<![\w.+/])\d{10}(?=\.\d)", shifted, text))
    for path, content in stored["files"].items():
        _write(user.folder / path, content)
    _resume_work(release, user, stored["pane"])


def _write(path, content):
    if content is None:
        path.mkdir()
    elif isinstance(content, str):
        path.write_bytes(content.encode())
    elif "base64" in content:
        path.write_bytes(base64.b64decode(content["base64"]))
    else:
        with contextlib.closing(sqlite3.connect(path)) as ledger:
            ledger.executescript("\n".join(content["sql"]))


def _resume_work(release, user, pane):
    """The worker that started last is still at work, unless it has left its exit status."""
    if not user.starts():
        return
    *earlier, last = user.starts()
    folder = user.run / "attempts" / last["attempt"]
    if (folder / "exit").exists():
        return
    user.write("starts.jsonl", "".join(json.dumps(start) + "\n" for start in earlier))
    if pane:
        brief = (folder / "brief.md").read_text(encoding="utf-8").strip()
        user.tmux("set-buffer", brief, ";", "paste-buffer", "-t", "work:dev", ";", "send-keys", "Enter")
        for name, value in pane.items():
            user.tmux("set-option", "-p", "-t", "work:dev", name, value)
    else:
        (folder / "claim").unlink()
        brief = folder / "brief.md" if (folder / "brief.md").exists() else os.devnull
        if "BATON_SUPERVISOR" in last["env"]:  # a digest of the folder's path, which is another one now
            last["env"]["BATON_SUPERVISOR"] = hashlib.sha256(bytes(folder)).hexdigest()[:16]
        with open(folder / "alive") as alive:
            fcntl.flock(alive, fcntl.LOCK_EX)
            user.supervisor = subprocess.Popen(
                ["/bin/sh", "-c", _SUPERVISORS[release], folder, brief, *WORKER, *last.get("flags", ())],
                cwd=last["cwd"],
                env={**user.env, **last["env"]},
                start_new_session=True,
                pass_fds=[alive.fileno()],
            )
    until(lambda: last["attempt"] in user.started(), what="the worker to be back at work")
