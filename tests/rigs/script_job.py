"""Plays the script of the job that carries a run in an `Office`. The gateway tests run the real one."""

import json
import os

from baton.driver.chat import script_job
from rigs.stand_in import prompt
from rigs.tools import until

ACCEPTED = {"status": "accepted"}
MOMENT, LONGEST_MOMENT = 0.05, 5.0  # seconds


class Job:
    def __init__(self, office, number=1):
        self.office, self.number, self.calls = office, number, []
        self.state = self.status = None  # what OpenClaw keeps of the last run
        self._moment = MOMENT

    def round(self, more=1, results=None):
        os.environ["BATON_JOB"] = json.dumps([self.state, more, results, self.status])
        return json.loads(script_job.serve(self.office.open(), self.number).text)

    def shift(self, result=ACCEPTED, survives=True, arrives=True):
        """One run of the script, which does not wait for workers. Gives its last answer.

        Each round is given a moment of its own, so a busy machine cannot end the shift early. A round
        forgets a read of the gateway that outlasts it, so the moments grow while the job stays silent.
        """
        answer, calls = {"more": {}, "calls": []}, len(self.calls)
        while "more" in answer:
            self.calls += answer["calls"]
            more = {**answer["more"], "until": self.office.open().now() + self._moment}
            answer = self.round({**more, "calls": 0}, [result] * len(answer["calls"]))
        is_silent = len(self.calls) == calls and not answer.get("notify")
        self._moment = min(self._moment * 1.5, LONGEST_MOMENT) if is_silent else MOMENT
        if survives:
            self.state = answer.get("state", self.state)
            self.status = "delivered" if answer.get("notify") and arrives else "not-delivered"
        return answer

    def word(self, **options):
        """The next answer that has something for the user, or that ends the job."""

        def news():
            answer = self.shift(**options)
            return answer if answer.get("notify") or answer.get("end") else None

        return until(news, what="the job's word")

    def sent(self):
        sends = (call["args"] for call in self.calls if call["tool"] == "sessions_send")
        return [send["sessionKey"].split(":")[1] for send in sends]

    def spawned(self, number=1):
        """The arguments of the `number`th sub-agent, once it is started. The job says nothing before."""

        def spawns():
            answer = self.shift()
            assert not answer.get("notify") and not answer.get("end"), answer
            return [call["args"] for call in self.calls if call["tool"] == "sessions_spawn"][number - 1 :]

        return until(spawns, what="a sub-agent")[0]

    def reply(self, spawn, text):
        key = f"agent:main:subagent:{spawn['label'].replace(' ', '-')}"
        self.office.gateway.show(key, "done", prompt(spawn["task"]), text, label=spawn["label"])


def begin(office, *tasks, **options):
    """Start a run from an owner's Telegram chat."""
    os.environ["OPENCLAW_SHELL"] = office.env["OPENCLAW_SHELL"] = "exec"
    office.gateway.written_to("agent:main:main")
    assert '"kind":"script"' in office.begin(*tasks, **options).stdout
    return Job(office)


def steer(office, verb, *words):
    return office.plain(verb, office.run, *words).stdout
