"""Slips that mypy must catch. `tests/run.py --lint` fails if a line here stops being an error."""

from baton.base.stored import State, Stored
from baton.core.playbook import Outcome
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.transport import Seen


class Chat(State):
    offers = Stored("offers", 0)


def slips(run: Run, task: Task, attempt: Attempt) -> object:
    run.endded = "done"  # type: ignore[attr-defined]
    run.ended = "finished"  # type: ignore[assignment]
    Chat(run).offer = 1  # type: ignore[attr-defined]
    Chat(run).offers = "1"  # type: ignore[assignment]
    run.save(task._replace(state="canceled"))  # type: ignore[arg-type]
    run.save(task._replace(failure=0))  # type: ignore[call-arg]
    run.save_attempt(attempt._replace(phase="close"))  # type: ignore[arg-type]
    return [
        run.gaol,  # type: ignore[attr-defined]
        run.state == "need_user",  # type: ignore[comparison-overlap]
        task.state == "canceled",  # type: ignore[comparison-overlap]
        attempt.outcome == "withdrawen",  # type: ignore[comparison-overlap]
        run.questions()[0].kind == "aprove",  # type: ignore[comparison-overlap]
        Outcome("faild"),  # type: ignore[arg-type]
        Seen("workng"),  # type: ignore[arg-type]
    ]
