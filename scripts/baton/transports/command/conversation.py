"""When a retry goes on with the conversation of the attempt before, for headless CLIs and ACP agents."""

from __future__ import annotations

from baton.core.transport import Job
from baton.replies import limits


def is_rejected(job: Job, error: str, was_resumed: bool) -> bool:
    """Whether the job must leave the conversation of `job.resumes`, a turn that ended in `error`.

    A conversation that is too long or holds something that the provider cannot take fails each time it is
    sent. A single error may be chance, so it is tried once more, unless the error says that it is too long.
    """
    earlier = job.resumes
    if not error or not earlier or job.is_question or earlier.attempt.outcome == "limited":
        return False
    return was_resumed or limits.is_too_long(error)
