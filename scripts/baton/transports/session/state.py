"""What the transport stores with a run and with each attempt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from baton.base.stored import State, Stored, StoredRecord
from baton.base.usage import Usage
from baton.openclaw.host import Where


class Sending(Where):
    """Who sends, as found when the run began, so that later commands need no flags."""

    sender = Stored("sender", "")  # --from as it was typed, until an agent has been checked
    session = Stored("sender_session", "")
    residents: Stored[Mapping[str, str]] = Stored("residents", {})  # ids, by each name in use
    spawned: Stored[Mapping[str, str]] = Stored("spawned", {})  # those of which fresh sessions are made
    no_files: Stored[Sequence[str]] = Stored("no_files", [])  # agents that could not read a brief


class Handle(State):
    """Of one turn: `Handle(job)`."""

    offers = Stored("offers", 0)  # how often the send was handed out
    offered = Stored("offered", 0.0)  # when it first was
    awaited = Stored("awaited", 0.0)  # when the model next came back to wait, and so had made its calls
    target = Stored("target", "")  # the agent's id
    own = Stored("own", False)  # the sender's own task, which is not sent
    tag = Stored("tag", "")  # what the message starts with, if the turn's tag would not do
    key = Stored("key", "")  # a spawned session's key, once it has been seen
    rejected = Stored("rejected", "")  # the provider's words, if it turned down the conversation itself
    fresh = Stored("fresh", False)  # for that reason, a resident agent got this attempt in a new session
    advised = Stored("advised", False)  # or, where it could not, the user was told to begin a new one
    stopping = Stored("stopping", False)  # the engine has asked for it to be stopped
    counting = Stored("counting", 0.0)  # when reading its usage began
    is_counted = Stored("counted", False)  # that read has come back
    usage = StoredRecord("usage", Usage())
