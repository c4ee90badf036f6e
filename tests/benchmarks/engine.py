"""The engine's own speed and cost, through the real scripts, with workers that do next to nothing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import contextmanager
from pathlib import Path

from rigs.bundle import bundle_files, copy_files
from rigs.desk import Desk, task
from rigs.tools import SCRIPTS, until

# A process's peak counts the size of the one that started it, so a bare Python starts the command.
_PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
PEAK_MEMORY = [sys.executable, "-IS", "-c", _PRINT_PEAK]


@contextmanager
def fresh_desk():
    with tempfile.TemporaryDirectory() as folder:
        yield Desk(Path(folder))


def chain(desk, count, script):
    """A plan in which each task waits for the one before, and a shell script is every worker."""
    tasks = [task(f"t{n}", agent=f"a{n % 8}", after=[f"t{n - 1}"] if n else []) for n in range(count)]
    return desk.plan(*tasks, agents={"*": {"via": "command", "argv": ["sh", "-c", script]}})


def handover():
    # The work is long enough for the driver to reach its slowest polling, and ends at any point of it.
    stamp = "date +%s.%N >>times"
    script = f'{stamp}; sleep 1.$(($$ * 37 % 90 + 10)); {stamp}; echo [DONE] >"$BATON_RESULT"'
    with fresh_desk() as desk:
        assert desk.json("run", chain(desk, 41, script))["state"] == "done"
        times = list(map(float, (desk.folder / "times").read_text().split()))
    gaps = [started - written for written, started in zip(times[1::2], times[2::2])]
    slow = statistics.quantiles(gaps, n=20)[-1]
    return [("Result written to dependent started, p95 of 40", f"{slow:.2f} s", "0.1 s", slow <= 0.1)]


def status():
    def seconds(*argv):
        started = time.perf_counter()
        subprocess.run([python, *argv], env=desk.env, cwd=desk.folder, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    rows = []
    with fresh_desk() as desk:
        # A bare Python and a copy with no bytecode, as installed: neither side gets help.
        venv.create(desk.folder / "bare", symlinks=True)
        python = desk.folder / "bare/bin/python"
        entry = copy_files(bundle_files(), desk.folder / "skill") / "scripts/check_status.py"
        finished = desk.run(task("a"), task("b"), task("c"))["run"]
        running = desk.start(*(task(name, {"gate": desk.gate()}) for name in "abc"))["run"]
        for name, run in (("finished", finished), ("running", running)):
            pairs = [(seconds("-c", "pass"), seconds(entry, run)) for _ in range(31)]
            bare, ours = map(statistics.median, zip(*pairs))
            figure = f"{ours / bare:.1f} times ({ours * 1000:.0f} ms, {bare * 1000:.0f} ms)"
            rows.append(
                (f"check_status.py, {name} run, against `-c pass`", figure, "4 times", ours <= 4 * bare)
            )
        desk.json("cancel", running)
    return rows


def scale():
    def measure(count):
        with fresh_desk() as desk:
            plan, started = chain(desk, count, "echo [DONE]"), time.perf_counter()
            driver = [sys.executable, SCRIPTS / "orchestrate.py", "run", plan]
            kilobytes = subprocess.check_output([*PEAK_MEMORY, *driver], env=desk.env, cwd=desk.folder)
            return time.perf_counter() - started, int(kilobytes) / 1024

    (small, _), (large, megabytes) = measure(100), measure(1000)
    ratio = f"{large / small:.1f} times ({large:.1f} s, {small:.1f} s)"
    return [
        ("1,000 tasks against 100, in a chain", ratio, "12 times", large <= 12 * small),
        ("Peak memory at 1,000 tasks", f"{megabytes:.0f} MB", "100 MB", megabytes < 100),
        ("Overhead a task at 1,000 tasks", f"{large:.0f} ms", "30 ms", large < 30),
    ]


def cpu_share(pid, seconds=30):
    """The percentage of one core that a process and its finished children use."""

    def used():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds * 100


def waiting():
    with fresh_desk() as desk:
        plan = desk.plan(*(task(f"t{n}", {"gate": desk.gate(), "say": "[DONE]"}) for n in range(8)))
        with desk.spawn("run", plan) as driver:
            until(lambda: len(desk.starts()) == 8)
            time.sleep(2)
            share = cpu_share(driver.pid)
            desk.open()
            driver.communicate()
    return [("A driver waiting on eight command agents", f"{share:.2f}% of a core", "1%", share < 1)]


def rows():
    return [*handover(), *status(), *scale(), *waiting()]
