"""What a run remembers of the chat that it was started from, and of who carries it on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from baton.base.stored import State, Stored, StoredRecord

WAITER_LOCK = "waiter.lock"  # held by a background `wait`
JOB_SEEN = "job.seen"  # an empty file, touched whenever a job runs


class Origin(NamedTuple):
    """Where the user last wrote from. Empty for OpenClaw's own chat, and where the gateway cannot be read."""

    channel: str = ""
    destination: Mapping[str, str] = {}  # the keys of a job's `delivery`
    is_owner: bool = True
    user: str = ""  # the channel and the sender's id there, where OpenClaw gives one


class Told(NamedTuple):
    """What the user has had. See the values of the same names in `Chat`."""

    told_end: float = 0.0
    told_results: Sequence[str] = ()
    shown_questions: Sequence[str] = ()


class Message(NamedTuple):
    """What a script job was last given for the user. It is kept until it is known to have gone out."""

    job: int = 0
    number: int = 0
    text: str = ""


class Chat(State):
    origin = StoredRecord("origin", Origin())
    origin_was_read = Stored("origin_was_read", False)
    code_mode = Stored("code_mode", False)

    # What the user has had
    told_end = Stored("told", 0.0)  # the time of the ending that was delivered; a retry makes a new one
    told_results: Stored[Sequence[str]] = Stored("told_results", [])  # each a task's id and attempt
    told_news = Stored("told_news", 0)  # how much of the run's `news`
    stopping = Stored("stopping", False)  # a `cancel` in the chat is under way, and will tell them itself
    shown_questions: Stored[Sequence[str]] = Stored("shown", [])
    last_word = Stored("last_word", 0.0)  # when the job last posted, or began
    remind_at = Stored("remind_at", 0.0)  # when the open questions get their one reminder
    buttons: Stored[Mapping[str, str]] = Stored("buttons", {})  # the question for each key of buttons.py

    # The script job. A job that was told to end may still be leaving, so the next one gets a new number.
    job_number = Stored("job_number", 1)
    job_heard = Stored("job_heard", 0)  # the number of the last job that ran
    job_offers = Stored("job_offers", 0)  # how often the model was asked to add one since then
    message = StoredRecord("job_message", Message())
    told_before = StoredRecord("told_before", Told())  # to go back to, if that message does not arrive
    failed_posts = Stored("failed_posts", 0)  # in a row
    post_again_at = Stored("post_again_at", 0.0)

    # Waking the model
    wake_offers = Stored("wake_job", 0)  # how often it was asked to add a trigger or a timed job
    timer = Stored[Sequence[float]]("timed", [0, 0.0])  # timed wake-ups in a row; when the next is due
    spare_waits = Stored("spare_waits", 0)  # the waits that it has made because nothing can wake it
    last_wake = Stored("last_wake", "")  # what a background `wait` last ended for
    repeats = Stored("wake_repeats", 0)  # how often it has ended for that again
    # The tasks that were ready and yet not sent at the last step, and those that were out at the time.
    held: Stored[Mapping[str, Sequence[str]]] = Stored("held", {"tasks": [], "open": []})

    # The lasting driver
    handed_over = Stored("handed_over", False)  # the run was started with --detach, so it must have one
    driver_asked: Stored[Sequence[float]] = Stored("driver_asked", [0, 0.0])  # how often in vain; when last

    @property
    def job_lock(self) -> str:
        """The file that the script job holds during a round."""
        return f"job-{self.job_number}.lock"

    @property
    def told(self) -> Told:
        return Told(self.told_end, list(self.told_results), list(self.shown_questions))

    def start_afresh(self) -> None:
        """The run has ended. If it is opened again, nothing of how it was carried on holds."""
        self.last_word = self.remind_at = 0.0
        self.job_offers = self.wake_offers = self.spare_waits = 0
        self.timer, self.driver_asked, self.handed_over = [0, 0.0], [0, 0.0], False
