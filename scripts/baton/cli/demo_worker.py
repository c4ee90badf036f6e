"""The demo's scripted worker. Like any command worker, it reads its brief on stdin and replies on stdout."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_FILES = 5000


def walk() -> Iterator[Path]:
    for folder, subfolders, names in os.walk("."):
        subfolders[:] = [name for name in subfolders if name[0] not in "._" and name != "outputs"]
        yield from (path for name in names if os.path.isfile(path := Path(folder, name)))


def count_types(files: list[Path]) -> str:
    kinds = Counter(path.suffix or "(none)" for path in files).most_common(5)
    total = f"At least {MOST_FILES}" if len(files) == MOST_FILES else len(files)
    return "\n".join([f"{total} files are here.", *(f"{count:6} {kind}" for kind, count in kinds)])


def find_largest(files: list[Path]) -> str:
    if os.environ["BATON_ATTEMPT"] == "1":
        sys.exit("Scripted failure, to show a retry.")
    sizes = sorted(((path.stat().st_size, str(path)) for path in files), reverse=True)[:3]
    first = f"The largest is {sizes[0][1]}." if sizes else "There is nothing to weigh."
    return "\n".join([first, *(f"{size:9,} bytes {name}" for size, name in sizes)])


def digest(brief: str) -> str:
    paths = re.findall(r"^- \S+ \(\S+\): (.+)$", brief, re.M)
    return " ".join(Path(path).read_text(encoding="utf-8").partition("\n")[0] for path in paths)


if __name__ == "__main__":
    job = {"files": count_types, "largest": find_largest}.get(os.environ["BATON_TASK"])
    reply = job(list(islice(walk(), MOST_FILES))) if job else digest(sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(f"{reply}\n[DONE]\n".encode(errors="replace"))
