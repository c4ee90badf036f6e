"""What a worktree costs a task, beside the same git work by hand, on a repository of 10,000 files."""

import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.engine import fresh_desk
from rigs.repos import GIT_CONFIG

FILES, ROUNDS, TARGET = 10_000, 5, 1.5
WORK = "echo $$ >>pkg0/file0.py"
BY_HAND = f"""git worktree add -q -b task ../task all; cd ../task; {WORK}; git commit -qam Work
git merge -q all; git branch -qf all task; cd ../big; git worktree remove ../task; git branch -qD task"""


def rows():
    with fresh_desk() as desk:
        repo = desk.folder / "big"
        Path(desk.env["HOME"], ".gitconfig").write_text(GIT_CONFIG)
        for number in range(FILES):
            (repo / f"pkg{number % 200}").mkdir(parents=True, exist_ok=True)
            (repo / f"pkg{number % 200}/file{number}.py").write_text(f"VALUE = {number}\n" * 150)

        def shell(text):
            subprocess.run(["sh", "-ec", text], cwd=repo, env=desk.env, check=True)

        def plan(work, **fields):
            agents = {"x": {"via": "command", "argv": ["sh", "-c", f"{work}; echo Made.; echo [DONE]"]}}
            assert (
                desk.run({"id": "one", "agent": "x", "prompt": "Go."}, agents=agents, **fields)["state"]
                == "done"
            )

        shell("git init -q; git add .; git -c gc.auto=0 commit -qm Begin; git gc -q; git branch all; sleep 1")
        shell("git status -s")  # as in a checkout that has been in use
        ways = (lambda: shell(BY_HAND), lambda: plan("true"), lambda: plan(WORK, repo="big"))
        times = [[seconds(way) for way in ways] for _ in range(ROUNDS)]
    by_hand, without, with_repo = map(statistics.median, zip(*times))
    ratio = (with_repo - without) / by_hand
    figure = f"{with_repo - without:.2f} s, {ratio:.2f} times the {by_hand:.2f} s by hand"
    return [
        (
            f"A task's worktree, from making it to removing it, {FILES:,} files",
            figure,
            f"{TARGET} times",
            ratio <= TARGET,
        )
    ]


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
