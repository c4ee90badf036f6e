"""Reading from a tmux server that dies in mid-answer, at every point of that answer."""

import pytest

from baton.terminal import tmux
from baton.terminal.pane import Terminal

FIELDS = {"pane_id": "%1", "pane_pid": "7", "session_name": "shop"}
RECORD = tmux._FIELD.join(FIELDS.get(name, "") for name in tmux._VARIABLES.split()) + tmux._END + "\n"
ANSWER = f"{RECORD}a screen\n{tmux._END}\n"


@pytest.fixture
def answering(monkeypatch):
    """Makes a Tmux whose client prints these answers with status 0, and then finds no server."""
    monkeypatch.setattr(tmux, "require_tmux", lambda: "tmux")

    def make(*answers):
        left, server = list(answers), tmux.Tmux()

        def run(*commands):
            if not left:
                raise tmux.NoPane("no server running")
            return left.pop(0)

        server.run = run
        return server

    return make


@pytest.mark.parametrize("times", [1, 2])
def test_a_pane_whose_server_dies_in_mid_answer_has_exited(answering, times):
    (pane,) = answering(RECORD).panes()
    for size in range(len(ANSWER)):
        assert Terminal(answering(*[ANSWER[:size]] * times), pane).look().state == "exited"


def test_an_answer_that_was_cut_short_is_asked_for_again(answering):
    pane, screen = answering(RECORD + "a scr", ANSWER).capture("%1")
    assert (pane.pid, screen) == (7, "a screen\n")


def test_a_listing_that_was_cut_short_has_only_whole_panes(answering):
    assert {len(answering(RECORD + RECORD[:size]).panes()) for size in range(len(RECORD))} == {1}
