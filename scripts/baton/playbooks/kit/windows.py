"""The tmux windows of a playbook's agents. An agent with no window is left alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from baton.base.errors import BatonError
from baton.core.store.model import Attempt, Spec
from baton.core.store.run import Run
from baton.core.transport import Job, Transport, transport_for
from baton.driver.wiring import Wiring
from baton.terminal import launch
from baton.terminal.tmux import Tmux


def warm(run: Run, agents: Mapping[str, Spec]) -> None:
    """Open the windows and load their roles, so that a task finds its agent ready."""
    for transport, own in _by_transport(run, agents):
        transport.warm(run, own)


def close(run: Run, agents: Mapping[str, Spec]) -> None:
    for transport, own in _by_transport(run, agents):
        transport.close(run, own)


def _by_transport(run: Run, agents: Mapping[str, Spec]) -> Iterator[tuple[Transport, dict[str, Spec]]]:
    transports = Wiring(run.settings)
    for via in dict.fromkeys(spec["via"] for spec in agents.values()):
        yield transports(via), {name: spec for name, spec in agents.items() if spec["via"] == via}


def remembers(run: Run, attempt: Attempt) -> bool:
    """Whether the attempt's window is still there, and has been sent nothing since."""
    job = Job(run, attempt)
    return transport_for(Wiring(run.settings), job.spec).remembers(job)


def progress(run: Run, attempt: Attempt) -> str:
    """Text that changes while the attempt's agent gets on with its work."""
    job = Job(run, attempt)
    return transport_for(Wiring(run.settings), job.spec).progress(job)


def opened(socket: str | None, session: str) -> list[str]:
    """The names of the windows that Baton opened in a session. The user may have added others."""
    return [pane.window for pane in Tmux(socket).panes() if pane.launched and pane.session == session]


def close_session(socket: str | None, session: str, window: str | None = None) -> None:
    """Close what Baton opened in the session, or in one of its windows. Without tmux there is nothing."""
    with suppress(BatonError):
        launch.close(Tmux(socket), session, window)
