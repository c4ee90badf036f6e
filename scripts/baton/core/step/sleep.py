"""Time asleep is not work time: noticing a sleep or a jump of the clock, and moving deadlines by it."""

from __future__ import annotations

import sys
import time

from baton.core.store.run import Clock, Run

GAP = 3.0  # seconds. A driver looks several times a second, so a longer gap means that it was frozen.


def uptime() -> float:
    """Seconds that the machine has been awake, the same in every process."""
    if sys.platform == "win32":
        import ctypes

        ticks = ctypes.c_ulonglong()
        ctypes.windll.kernel32.QueryUnbiasedInterruptTime(ctypes.byref(ticks))
        return ticks.value / 1e7
    return time.clock_gettime(getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC))  # macOS, or Linux


class SleepWatch:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.uptime: Clock | None = uptime if run.now is time.time else None
        self.last_look: float | None = None  # set while this process drives without a break

    def look(self) -> None:
        """Call this under the run's lock, before anything is held to a deadline."""
        run, now = self.run, self.run.now()
        if self.uptime:
            booted = now - self.uptime()
            if run.booted is None or abs(booted - run.booted) > GAP:
                with run.ledger.transaction():
                    if run.booted is not None:
                        self._skip(booted - run.booted)
                    run.booted = booted
        if self.last_look is not None:
            gap = now - max(self.last_look, run.woke)  # another driver may have counted part of it
            if gap > GAP:
                self._skip(gap)
            self.last_look = now

    def _skip(self, seconds: float) -> None:
        run, now = self.run, self.run.now()
        with run.ledger.transaction():
            for attempt in run.open_attempts():
                latest, work = now + run.tasks[attempt.task].timeout, attempt.first_turn
                if work.get("deadline"):  # the work is held to it again if the answer is "still going"
                    work = {**work, "deadline": min(work["deadline"] + seconds, latest)}
                is_timed = attempt.deadline and not attempt.question
                deadline = min(attempt.deadline + seconds, latest) if is_timed else attempt.deadline
                run.save_attempt(attempt._replace(deadline=deadline, first_turn=work))
            # A limit resets at a time of day, asleep or not. Only a clock set back would make it wait longer.
            for task in list(run.tasks.values()) if seconds < 0 else ():
                if task.state == "waiting" and task.not_before:
                    run.save(task._replace(not_before=task.not_before + seconds))
            if seconds < 0:
                run.limits = {
                    name: one._replace(until=one.until + seconds) for name, one in run.limits.items()
                }
            run.slept += seconds
            run.woke = now
            run.log("slept", seconds=round(seconds))
