"""What really happens: a clock, and workers that are chatty, slow and wrong. Nothing here asks Baton."""

import heapq
import itertools
import json
import math
import os
import re
from pathlib import Path

from rigs.tools import REPO

TIMEOUT, LONGEST_TICK = 600, 60
REPLIES = list(map(json.loads, (REPO / "tests/data/replies.jsonl").read_bytes().splitlines()))
SAMPLES = map(json.loads, (REPO / "tests/data/reviews_and_votes.jsonl").read_bytes().splitlines())
REVIEWS = [sample for sample in SAMPLES if "choices" not in sample]
KEY, GATEWAY_TOKEN = "sk-made-up-1234567890abcdefghij", "made-up-token-4711"  # the driver inherits both
OBSTACLES = (
    "Quota exceeded. Check your plan and billing details.",
    "API Error: 429 余额不足或无可用资源包，请充值。",
    f"API Error: 401 Incorrect API key provided: {KEY}",
)
LIMITS = ("API Error: 429 rate_limit_error", "API Error: 529 Overloaded", "You've hit your usage limit.")
HABITS = {
    "replies": 44,  # with one of REPLIES
    "marks_early": 8,  # its file says [DONE] long before it has its real reply
    "is_killed": 8,
    "is_limited": 8,
    "hangs": 6,  # a process for good, and any other agent until long after its deadline
    "answers_and_hangs": 4,
    "delivers_late": 6,  # its turn fails, and its finished result turns up afterwards
    "resists": 4,  # it hangs, and outlives the attempts to stop it
    "meets_an_obstacle": 4,  # one of OBSTACLES, which only the user can remove
    "adds_a_remark": 4,  # in a message of its own, after its answer
    "prints_a_key": 4,
}
REVIEWERS_HABITS = {"reviews": 85, "is_killed": 5, "is_limited": 5, "meets_an_obstacle": 5}
ANSWERS = {
    "done": ("[DONE]", "Yes, it is finished.\n\n[DONE]\n\nAnything else?"),
    "failed": ("It did not work.\n[FAILED]",),
    "blocked": ("I need your answer first.\n[BLOCKED]",),
    "unfinished": ("I stopped halfway.\n[FAILED]",),
}


class Turn:
    """One message that reached a worker, and what came of it."""

    def __init__(self, brief, place):
        self.task = re.match(r"\[baton:\w+:(.+?):\d+", brief)[1]
        self.is_question = "Instruction " not in brief
        self.brief, self.agent = brief, "".join(re.findall(r"Task for (\w+)", brief)[:1])
        self.result_path = Path(re.findall(r"(/\S+/results/\S+\.md)", brief)[-1])
        self.place = place  # where it runs: see processes.py, sessions.py and panes.py
        self.habit = self.truth = self.text = ""
        self.began = self.delivered = None  # times; `delivered` is that of a finished result
        self.ended = -math.inf
        self.is_busy = False  # as anyone can see
        self.is_at_work = False  # also in the background
        self.is_stopped = self.is_withdrawn = False
        self.was_named = False  # the user was told that it may still be at work
        self.judges = []  # for a review: the turns whose work it was sent to judge
        self.passes = False  # what the reviewer means, whatever its words

    def __repr__(self):
        return f"<{self.result_path.stem} {self.habit} {self.truth} {self.text!r}>"


class World:
    def __init__(self, random):
        self.random, self.awake, self.offset = random, 0.0, 1_800_000_000.0
        self.turns, self.files, self.faults = [], {}, []
        self.obstacles = set()  # the tasks that cannot go on until the user acts
        self._events, self._order = [], itertools.count()

    def now(self):
        return self.awake + self.offset

    def sleep(self, seconds):
        until = self.awake + seconds
        while self._events and self._events[0][0] <= until:
            self.awake, _, turn, action = heapq.heappop(self._events)
            if not (turn and turn.is_stopped):
                action()
        self.awake = until

    def work_on(self, task):
        return [turn for turn in self.turns if turn.task == task and not turn.is_question]

    def receive(self, brief, place):
        """Baton has sent this. It may wait in a queue before it begins."""
        turn = Turn(brief, place)
        for other in [] if turn.is_question else self.work_on(turn.task):
            if other.delivered is not None and other.delivered < self.awake and not other.is_withdrawn:
                self.faults.append(f"lost result: {turn.result_path.stem} was sent after {other}")
        if not turn.is_question and turn.agent not in [other.agent for other in self.work_on(turn.task)[-1:]]:
            self.obstacles.discard(turn.task)  # it was the last agent's
        if turn.task.endswith(".review"):  # a late result has made the question about the obstacle needless
            self.obstacles.discard(turn.task.removesuffix(".review"))
        if turn.task in self.obstacles:
            self.faults.append(f"blind retry: {turn.result_path.stem} was sent before the user had acted")
        if turn.task.endswith(".review"):
            turn.judges = self.work_on(turn.task.removesuffix(".review"))
        self.turns.append(turn)
        return turn

    def begin(self, turn):
        turn.began, turn.is_busy = self.awake, True
        if turn.is_question:
            self._answer(turn)
            return
        for other in self.work_on(turn.task):
            if other.is_at_work and not other.was_named and not turn.was_named:
                self.faults.append(f"twice at once: {turn.result_path.stem} began beside {other}")
        turn.is_at_work = True
        habits = REVIEWERS_HABITS if turn.judges else HABITS
        turn.habit = self.random.choices(list(habits), habits.values())[0]
        getattr(self, f"_{turn.habit}")(turn, self.random.uniform(5, TIMEOUT / 2))

    def stop(self, turn):
        """False if it lives on."""
        if turn.habit == "resists" and turn.is_busy:
            return False
        turn.is_stopped, turn.is_busy, turn.is_at_work = True, False, False
        return True

    def _later(self, turn, seconds, action):
        heapq.heappush(self._events, (self.awake + seconds, next(self._order), turn, action))

    def _write(self, turn, text):
        turn.result_path.write_text(text, encoding="utf-8")
        os.utime(turn.result_path, (self.now(), self.now()))
        self.files[turn.result_path] = text

    def _end(self, turn, reply="", error="", killed=False, goes_on=False):
        turn.is_busy, turn.is_at_work, turn.ended = False, goes_on, self.awake
        turn.place.end(turn, reply, error, killed)

    def _finish(self, turn):
        """Write a whole result, unlike any other."""
        turn.truth, turn.text = "done", f"The result of {turn.result_path.stem}.\n\n[DONE]"
        turn.delivered, turn.is_at_work = self.awake, False
        self._write(turn, turn.text)

    def _replies(self, turn, seconds):
        used = [other.text for other in self.work_on(turn.task)]
        reply = self.random.choice([reply for reply in REPLIES if reply["text"] not in used] or REPLIES)
        in_file = turn.habit == "marks_early" or self.random.random() < 0.4
        goes_on = reply["truth"] == "unfinished" and self.random.random() < 0.5

        def end():
            # One reply says [DONE] of work that failed. No reader can tell, so it counts as done.
            turn.truth, turn.text = "done" if "done" in reply["accept"] else reply["truth"], reply["text"]
            turn.delivered = self.awake if reply["truth"] == "done" else None
            if in_file:
                self._write(turn, turn.text)
            self._end(turn, turn.place.after_file if in_file else turn.text, goes_on=goes_on)
            if goes_on:
                self._later(turn, self.random.uniform(20, TIMEOUT / 3), lambda: self._finish(turn))

        self._later(turn, seconds, end)

    def _marks_early(self, turn, seconds):
        self._later(turn, seconds / 5, lambda: self._write(turn, "Step one is finished.\n\n[DONE]"))
        self._replies(turn, seconds)

    def _is_killed(self, turn, seconds):
        self._later(turn, seconds / 2, lambda: self._write(turn, "Notes so far: half of it works."))
        self._later(turn, seconds, lambda: self._end(turn, killed=True))

    def _is_limited(self, turn, seconds):
        self._later(turn, seconds / 10, lambda: self._end(turn, error=self.random.choice(LIMITS)))

    def _hangs(self, turn, seconds):
        if not turn.place.is_process:
            self._replies(turn, TIMEOUT * 2 + seconds)

    def _answers_and_hangs(self, turn, seconds):
        self._later(turn, seconds, lambda: self._finish(turn))
        if not turn.place.is_process:
            self._later(turn, TIMEOUT + seconds, lambda: self._end(turn, turn.place.after_file))

    def _delivers_late(self, turn, seconds):
        self._later(turn, seconds, lambda: self._end(turn, error="The connection broke."))
        # It belongs to no process, so stopping the turn does not keep it from arriving. It comes
        # after Baton's next look: a process that says [DONE] and exits with an error has simply failed.
        self._later(None, seconds + self.random.uniform(LONGEST_TICK + 10, 250), lambda: self._finish(turn))

    def _resists(self, turn, seconds):
        self._later(turn, TIMEOUT + seconds, lambda: self._end(turn, killed=True))

    def _meets_an_obstacle(self, turn, seconds):
        def end():
            if not turn.is_withdrawn:
                self.obstacles.add(turn.task)
            self._end(turn, error=self.random.choice(OBSTACLES))

        self._later(turn, seconds / 10, end)

    def _says(self, turn, seconds, text, remark=""):
        def end():
            turn.truth, turn.text, turn.delivered = "done", f"{text}\n\n[DONE]", self.awake
            if remark:
                turn.place.say(turn.text)
            self._end(turn, remark or turn.text)
            turn.text = text  # where messages are joined, the first loses its marker

        self._later(turn, seconds, end)

    def _adds_a_remark(self, turn, seconds):
        remark = self.random.choice(("I have no notes to store.", "I have no notes to store.\n[DONE]"))
        self._says(turn, seconds, f"The answer of {turn.result_path.stem}.", remark)

    def _prints_a_key(self, turn, seconds):
        self._says(turn, seconds, f"{turn.result_path.stem} called the API with ?key={KEY}.")

    def _reviews(self, turn, seconds):
        """Work that has been turned down once is turned down again, in whatever words."""
        may_pass = any(not work.is_withdrawn for work in turn.judges) and self.random.random() < 0.5
        review = self.random.choice([one for one in REVIEWS if (one["meant"] == "pass") == may_pass])

        def end():
            turn.truth, turn.passes = "done", may_pass
            turn.text = review["text"] if "[DONE]" in review["text"] else f"{review['text']}\n\n[DONE]"
            for work in [] if may_pass else turn.judges:
                work.is_withdrawn = True
            self._end(turn, turn.text)

        self._later(turn, seconds, end)

    def _labels(self, question):
        """The lines that the short question asks for."""
        if "`ITEM: `" in question:
            yield from (f"ITEM: {item}\n" for item in self.random.sample("ABCD", self.random.randrange(4)))
        if "`CHOICE: `" in question:
            yield f"CHOICE: {self.random.choice(('left', 'right'))}\n"

    def _answer(self, turn):
        """The short question is answered truthfully, or with no answer at all."""
        work = self.work_on(turn.task)[-1]
        mumbles = not work.is_at_work and self.random.random() < 0.15

        def end():
            answers = ["Hard to say."] if mumbles else ANSWERS[work.truth or "unfinished"]
            turn.text = "It still runs.\n[WORKING]" if work.is_at_work else self.random.choice(answers)
            if work.truth == "done" and not (mumbles or work.is_at_work):
                turn.text = "".join(self._labels(turn.brief)) + turn.text
            if work.habit == "reviews":
                turn.text = f"VERDICT: {'PASS' if work.passes else 'FAIL'}\n[DONE]"
            self._end(turn, turn.text)

        self._later(turn, self.random.uniform(1, 10), end)
