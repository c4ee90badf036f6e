"""Which of a run's files OpenClaw will take as attachments. One that it refuses fails the whole message."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from baton.base.errors import BatonError
from baton.base.files import MIB
from baton.base.text import fenced, one_line
from baton.core.control.questions import Question
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.results import artifacts, result_text
from baton.core.work.secrets import hide
from baton.driver.chat import channels
from baton.driver.chat.origin import sender_of
from baton.driver.chat.routes import tool_setting
from baton.driver.chat.words import say
from baton.openclaw.host import Host
from baton.report.sharing import document_path
from baton.report.status import attachment

MAX_BYTES, MAX_NAMED = 5 * MIB, 10
ZIP_ENTRY_BYTES = 2_000  # more than a zip adds to any one file

# OpenClaw goes by a file's content as well as by its name.
_TEXT = {".md", ".txt", ".csv", ".json", ".yaml", ".yml"}
_SIGNATURES = {
    ".png": b"\x89PNG",
    ".jpg": b"\xff\xd8\xff",
    ".jpeg": b"\xff\xd8\xff",
    ".gif": b"GIF8",
    ".webp": b"RIFF",
    ".pdf": b"%PDF",
    ".gz": b"\x1f\x8b",
    **dict.fromkeys((".zip", ".docx", ".xlsx", ".pptx"), b"PK\x03\x04"),
}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# A worker chooses the name, and OpenClaw reads quotes and line breaks in it as the start of another path.
_PLAIN_NAME = re.compile(r"\w[\w .,+()（）-]*")


def of_run(run: Run) -> list[Path]:
    """The document, or what a playbook made in its place, and then what the workers made."""
    done = (task for task in run.work() if task.state == "done")
    return [Path(attachment(run)), *(path for task in done for path in artifacts(run, task))]


def judged(run: Run, question: Question) -> Task | None:
    """The task whose result the user must see in order to answer."""
    task = run.tasks.get(question.task)
    if not task or "accept" not in question.option_keys:
        return None
    task = run.tasks.get(task.serves, task)
    return task if result_text(run, task) else None


def split(
    run: Run, host: Host, files: Sequence[Path], room: int | None = None
) -> tuple[list[Path], list[Path]]:
    """The files to attach, and those that can only be named.

    `room` is how many the message can have, by default a reply. Files beyond that are packed into the last.
    """
    room = channels.of_run(run).room_for_files("", is_reply=True) if room is None else room
    workspace = _confining_workspace(run, host) if files else None
    going = [
        path for path in files if room and path.is_relative_to(workspace or path) and _is_accepted(run, path)
    ]
    attached = going
    if len(going) > room:
        archive, packed = _pack(run, going[room - 1 :])
        attached, going = [*going[: room - 1], archive], [*going[: room - 1], *packed]
    return attached, [path for path in files if path not in going]


def _pack(run: Run, files: Sequence[Path]) -> tuple[Path, list[Path]]:
    """A zip of as many of the files as one attachment can hold, and which those are."""
    import zipfile  # slow to import, and seldom needed

    archive, left = document_path(run).with_suffix(".zip"), MAX_BYTES
    packed: list[Path] = []
    archive.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as writer:
        for path in files:
            size = path.stat().st_size + ZIP_ENTRY_BYTES
            if size <= left:
                is_twin = path.name.casefold() in map(str.casefold, writer.namelist())
                writer.write(path, f"{len(packed) + 1}/{path.name}" if is_twin else path.name)
                packed.append(path)
                left -= size
    return archive, packed


def media_lines(files: Sequence[Path]) -> list[str]:
    return [f'MEDIA:"{path}"' if " " in str(path) else f"MEDIA:{path}" for path in files]


def listing(run: Run, files: Sequence[Path]) -> str:
    more = [say(run.lang, "more_files", count=len(files) - MAX_NAMED)] if len(files) > MAX_NAMED else []
    return fenced("\n".join([*(one_line(str(path), 400) for path in files[:MAX_NAMED]), *more]))


def advice(run: Run, attached: Sequence[Path], named: Sequence[Path] = (), woken: bool = False) -> list[str]:
    """How a model attaches these files."""
    lines = [f"Name these files, which OpenClaw would not attach:\n{listing(run, named)}"] if named else []
    # OpenClaw's own chat takes no document from a scheduled turn, and does not tell the model.
    if woken and attached:
        lines.append(
            "Your final text goes to the user. Give each file's path too, in case it is not attached."
        )
    return [*lines, "End your reply with these lines:", *media_lines(attached)] if attached else lines


def _confining_workspace(run: Run, host: Host) -> Path | None:
    """The sender's workspace, if tools.fs.workspaceOnly keeps it from attaching any file outside."""
    agent, _ = sender_of(run, host)
    try:
        confined = tool_setting(host, agent, "fs", "workspaceOnly")
        return host.setup.roster.workspace(agent) if confined else None
    except (BatonError, KeyError):
        return None


def _is_accepted(run: Run, path: Path) -> bool:
    chosen = path.relative_to(run.folder).parts if path.is_relative_to(run.folder) else [path.name]
    suffix = path.suffix.lower()
    if not all(map(_PLAIN_NAME.fullmatch, chosen)) or path.is_symlink() or not path.is_file():
        return False
    try:
        if not 0 < path.stat().st_size <= MAX_BYTES:
            return False
        if suffix in _TEXT:
            text = path.read_text(encoding="utf-8")
            return not _CONTROL.search(text) and hide(run, text) == text  # a file goes out unmasked
        return suffix in _SIGNATURES and path.read_bytes().startswith(_SIGNATURES[suffix])
    except (OSError, UnicodeDecodeError):
        return False
