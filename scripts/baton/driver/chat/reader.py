"""Who reads a command's output, and which route that leaves for the rest of the run."""

from __future__ import annotations

import os
from functools import cached_property

from baton.base.shell import in_exec
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.driver.chat import needs, routes, script_job
from baton.driver.chat.decide import Woken
from baton.driver.chat.origin import read_origin, sender_of
from baton.driver.chat.routes import Facts, Route
from baton.driver.chat.state import Chat
from baton.driver.wiring import sessions_of
from baton.keys import summary

JOB_OFFERS = 2  # after so many offers of a script job that never ran, the model makes the sends itself


class Reader:
    """`no_job` says that the model has just failed to add a job."""

    def __init__(self, engine: Engine, as_json: bool, woken: Woken = "", no_job: bool = False) -> None:
        self.engine, self.run, self.chat = engine, engine.run, Chat(engine.run)
        self.as_json, self.woken, self.no_job = as_json, woken, no_job
        self.host = sessions_of(engine).host
        if os.environ.get("BATON_CODE_MODE") == "1" and not self.chat.code_mode:
            with self.run.lock():
                self.chat.code_mode = True

    @cached_property
    def is_model(self) -> bool:
        """As against a person at a terminal."""
        return in_exec() or bool(self.run.sender) or bool(self._to_send())

    @cached_property
    def facts(self) -> Facts:
        """What the config and the chat allow, less what has already been tried and failed."""
        chat, (agent, session) = self.chat, sender_of(self.run, self.host)
        self._note_origin(agent, session)
        facts = routes.facts_of(self.host, agent, session, chat.origin)
        if self.no_job or self.woken == "exit" or chat.job_offers >= JOB_OFFERS:
            facts = facts._replace(no_jobs=facts.no_jobs or "this conversation cannot schedule a job")
        if chat.wake_offers or self.woken or self._script_cannot_serve():
            facts = facts._replace(script_jobs=False)
        return facts

    @cached_property
    def job_at_work(self) -> bool:
        return script_job.is_at_work(self.run)

    @cached_property
    def route(self) -> Route:
        """This may read the gateway, so ask for it before taking the run's lock."""
        if self.job_at_work and not self._script_cannot_serve():
            return "script"
        route = routes.choose(self.facts)
        if self.woken == "kept":
            return "trigger"
        if self.woken == "removed":  # such a turn may add no job, unless the release is very old
            return "stay" if route == "trigger" else "timed" if route == "timed" else "none"
        return route

    @property
    def delegates(self) -> bool:
        """Whether the sends are left to the script job. A caller with --json gets them, to make itself."""
        return self.is_model and not self.as_json and self.route == "script"

    @property
    def may_block(self) -> bool:
        """In Code Mode a `wait` costs a model call every 10 s. In a chat it holds up the user's messages."""
        needless = self.route == "background" and (self.no_job or self.woken == "exit")
        return not (self.delegates or self.chat.code_mode or needless)

    def _note_origin(self, agent: str, session: str | None) -> None:
        # A woken turn has no message of the user's to go by. On the oldest releases the chat does not matter.
        if self.woken or self.no_job or not self.host.release.has("woken_turn_adds_no_job"):
            return
        # Once the chat is known, a silent gateway must not hold up each later command.
        origin = read_origin(self.host, agent, session, patient=not self.chat.origin_was_read)
        if origin is None:
            return
        kept = origin if origin.channel else self.chat.origin  # a run that has had a chat keeps one
        if kept != self.chat.origin or not self.chat.origin_was_read:
            with self.run.lock():
                self.chat.origin, self.chat.origin_was_read = kept, True

    def _to_send(self) -> list[Task]:
        return [task for task in needs.open_tasks(self.run) if self.engine.transport_of(task).needs_courier]

    def _script_cannot_serve(self) -> bool:
        """A script cannot do the sender's own task, and can have a run summed up only by a sub-agent."""
        sessions = sessions_of(self.engine)
        if summary.will_need_sender(self.run) and not sessions.may_spawn():
            return True
        return any(sessions.is_own(self.run.spec(task)) for task in self._to_send())
