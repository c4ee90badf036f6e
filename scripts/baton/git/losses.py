"""What a badly settled conflict leaves: markers, and changes that were on one side and are gone."""

from __future__ import annotations

import difflib
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from baton import git

SHOWN = 20  # lines of one file

_OUTER_MARKER = "^(<{7}|>{7}) "
_ANY_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7}) .*|={7}")


def undone(before: str, after: str, now: str) -> list[str]:
    """The part of the change from `before` to `after` that `now` lacks, as `+ added` and `- removed`."""
    old, new, current = _lines(before), _lines(after), _lines(now)
    gone = [f"+ {line}" for line in new - old if current[line] <= old[line]]
    return gone + [f"- {line}" for line in old - new if current[line] >= old[line]]


def _lines(text: str) -> Counter[str]:
    """Without indentation, and without the blank lines and lone brackets that any change has."""
    return Counter(line.strip() for line in text.split("\n") if re.search(r"\w", line))


def marked(folder: Path, paths: Sequence[str], sides: Sequence[str]) -> list[str]:
    """The files that have more conflict markers than these commits, as a guide to git may have some."""

    def count(text: str) -> int:
        return sum(bool(_ANY_MARKER.fullmatch(line.rstrip("\r"))) for line in text.split("\n"))

    files = (path for path in paths if (folder / path).is_file())
    counts = {path: count((folder / path).read_bytes().decode(errors="replace")) for path in files}
    return [
        path
        for path, found in counts.items()
        if found and found > sum(count(git.content(folder, side, path)) for side in sides)
    ]


def newly_marked(folder: Path, start: str) -> list[str]:
    """The files into which markers have been committed since `start`, whoever made the merge."""
    paths = git.listed(folder, "diff", "--name-only", f"-G{_OUTER_MARKER}", start, "HEAD", "--")
    return marked(folder, paths, [start])


def dropped(folder: Path, start: str) -> Iterator[str]:
    """What the merges on this branch since `start` have lost, and no later commit has put back."""
    merges = git.run(folder, "rev-list", "--first-parent", "--merges", "--parents", f"{start}..HEAD")
    for merge, ours, theirs, *_ in map(str.split, merges.splitlines()):
        base = git.run(folder, "merge-base", ours, theirs)
        for side, other in ((theirs, ours), (ours, theirs)):
            for path in sorted(set(_changed(folder, base, side)).intersection(_changed(folder, side, merge))):
                lost = _lost(folder, path, (base, side, other, merge), is_accepted=side == theirs)
                if lost:
                    yield "\n".join([f"{path} ({side[:7]}):", *lost[:SHOWN]])


def _changed(folder: Path, before: str, after: str) -> list[str]:
    return git.listed(folder, "diff", "--name-only", "--no-renames", before, after, "--")


def _lost(folder: Path, path: str, commits: Sequence[str], is_accepted: bool) -> list[str]:
    """The lines of one side's change to a file that are in neither the merge nor HEAD."""
    base, side, other, merged = (git.content(folder, commit, path) for commit in commits)
    # Lines in conflict are the agent's to rewrite, but not to drop with a file's whole accepted change.
    is_all_dropped = is_accepted and merged == other
    before, after = (base, side) if is_all_dropped else (other, _merged_cleanly(other, base, side))
    still = set(undone(before, after, git.content(folder, "HEAD", path)))
    lost = [line for line in undone(before, after, merged) if line in still]
    if not lost:
        return []
    # A line that was moved to another file, or adapted to the other side's change, is not lost.
    own = _added(folder, commits[1], "HEAD")
    rewritten = list(_lines(merged) - _lines(other) - _lines(side))[:1000]
    return [
        line
        for line in lost[:1000]
        if line[0] == "-" or not (line[2:] in own or difflib.get_close_matches(line[2:], rewritten, 1, 0.7))
    ]


def _added(folder: Path, before: str, after: str) -> set[str]:
    return {line[1:].strip() for line in git.patch(folder, before, after).split("\n") if line[:1] == "+"}


def _merged_cleanly(ours: str, base: str, theirs: str) -> str:
    """`ours`, with those of their changes that are in no conflict."""
    with tempfile.TemporaryDirectory() as name:
        for file, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(name, file).write_bytes(f"{text}\n".encode())
        merged = git.ask(name, "merge-file", "-p", "--ours", "ours", "base", "theirs")
    return ours if merged is None else merged  # git merges no binary file
