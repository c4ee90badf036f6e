"""What the transport stores with a run and with each attempt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from baton.base.stored import State, Stored, StoredRecord
from baton.base.usage import Usage
from baton.openclaw.host import Where


class Sending(Where):
    """Who sends, as found when the run began, so that later commands need no flags."""

    sender = Stored("sender", "")  # the sender's id; before the first agent is checked, --from as typed
    session = Stored("sender_session", "")  # its session's key; empty for its main session
    # The id that each name in the plan stands for: of agents that are sent to, and of those that are spawned.
    residents: Stored[Mapping[str, str]] = Stored("residents", {})
    spawned: Stored[Mapping[str, str]] = Stored("spawned", {})
    no_files: Stored[Sequence[str]] = Stored("no_files", [])  # agents that could not read a brief's file


class Handle(State):
    """What is known of one turn: `Handle(job)`."""

    # Baton cannot send. It offers the call to a model or a script job, and then looks for it in history.
    offers = Stored("offers", 0)  # how often the call was offered
    offered = Stored("offered", 0.0)  # when it first was
    awaited = Stored("awaited", 0.0)  # when the model next came back to wait, and so had made its calls
    target = Stored("target", "")  # the agent's id
    own = Stored("own", False)  # the sender's own task, which is not sent
    tag = Stored("tag", "")  # what the message starts with, if the turn's tag would not do
    key = Stored("key", "")  # a spawned session's key, once it has been seen
    stopping = Stored("stopping", False)  # the engine has asked for that session to be stopped

    # A resident agent's conversation that the provider turns down
    rejected = Stored("rejected", "")  # OpenClaw's words for it, if that ended this turn
    fresh = Stored("fresh", False)  # after two such turns, this one went to a new session of the agent
    advised = Stored("advised", False)  # or, where none is allowed, the user was told to send /new

    # What the turn cost
    counting = Stored("counting", 0.0)  # when the read of it began
    is_counted = Stored("counted", False)  # that read has come back
    usage = StoredRecord("usage", Usage())
