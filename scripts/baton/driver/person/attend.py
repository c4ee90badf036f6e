"""Driving a run in the foreground, with its board on stderr and its questions asked in place."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from baton.base.console import NOT_YET
from baton.base.errors import BatonError
from baton.base.shell import in_exec
from baton.core.control import answers
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.driver.chat import needs
from baton.driver.person import asking
from baton.driver.person.board import Board, board_for
from baton.driver.person.keyboard import Keyboard, find_keyboard
from baton.driver.person.words import command, say


def attend(engine: Engine, quiet: bool, to_the_end: bool = False) -> None:
    """Return when the run ends or, unless `to_the_end`, when it waits for an answer that is not given here.

    If the person leaves it at work, the process exits.
    """
    is_shown = not (quiet or in_exec())
    board = board_for(sys.stderr) if is_shown else Board(sys.stderr)
    _Attendant(engine, board, find_keyboard() if is_shown else None, quiet, to_the_end).run_it()


class _Attendant:
    def __init__(
        self, engine: Engine, board: Board, keyboard: Keyboard | None, quiet: bool, to_the_end: bool
    ) -> None:
        self.engine, self.run, self.board, self.keyboard = engine, engine.run, board, keyboard
        self.quiet, self.to_the_end = quiet, to_the_end
        self.question: Question | None = None  # the one on the screen
        self.put_off: list[Question] = []
        self.is_interrupted = False
        self._revision = -1

    def run_it(self) -> None:
        try:
            while True:
                with self._noting_ctrl_c():
                    self.engine.drive(self._between_steps, while_busy=self._while_busy)
                if self.run.ended or not self.is_interrupted:
                    break
                self._after_ctrl_c()
            self.board.draw(self.run)
        except KeyboardInterrupt:
            back, stop = (command(verb, self.run.folder) for verb in ("drive", "cancel"))
            self.board.tell(say(self.run.lang, "left", back=back, stop=stop))
            raise SystemExit(NOT_YET) from None
        finally:
            self.board.clear()

    @contextmanager
    def _noting_ctrl_c(self) -> Iterator[None]:
        """The step in hand is finished first. A second Ctrl-C does not wait for it."""

        def note(*_: object) -> None:
            self.is_interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        before = signal.signal(signal.SIGINT, note) if self.keyboard else None
        try:
            yield
        finally:
            if before:
                signal.signal(signal.SIGINT, before)

    def _while_busy(self) -> bool:
        """A large batch may go for minutes with no pause between its steps."""
        if not self.question:
            self.board.draw(self.run, is_busy=True)
        return self.is_interrupted

    def _between_steps(self) -> bool:
        """True to stop driving."""
        if self.is_interrupted:
            return True
        if self.to_the_end:
            needs.note_questions(self.run, shown=False)
        if self.keyboard and self._converse(self.keyboard):
            return False
        # A driver in the background leaves the news to the chat.
        if not self.quiet and (sys.stderr.isatty() or not self.to_the_end):
            self._tell_news()
        self.board.draw(self.run)
        return not self.to_the_end and self.engine.is_stuck()

    def _tell_news(self) -> None:
        if news := needs.untold_news(self.run):
            self.board.tell("\n".join(news))
            needs.note_news_told(self.run)

    def _converse(self, keyboard: Keyboard) -> bool:
        """Whether the screen is taken by a question, or the run has just had its answer."""
        has_changed, self._revision = self._revision != self.run.ledger.revision, self.run.ledger.revision
        if self.question and has_changed and self.question not in self.run.questions():
            self.board.tell("\n" + say(self.run.lang, "settled"))
            self.question = None
        if self.question:
            if keyboard.has_line():
                self._take(self.question, keyboard.line())
            return True
        new = (
            one for one in self.run.questions() if one not in self.put_off and (one.options or one.in_words)
        )
        self.question = next(new, None) if has_changed else None
        if self.question:
            keyboard.forget_typing()
            self.board.tell(asking.text_of(self.engine, self.question))
            self.board.tell(asking.prompt(self.run, self.question), end="")
        return bool(self.question)

    def _take(self, question: Question, typed: str) -> None:
        try:
            with self.run.lock():  # which takes in what other processes have done meanwhile
                if typed and question in self.run.questions():
                    asking.act(self.engine, question, typed)
        except BatonError as error:
            self.board.tell(f"{error}\n{asking.prompt(self.run, question)}", end="")
            return
        self.put_off += [] if typed else [question]
        self.question, self._revision = None, -1

    def _after_ctrl_c(self) -> None:
        assert self.keyboard
        run, self.is_interrupted, self.question, self._revision = self.run, False, None, -1
        self.board.tell("\n" + say(run.lang, "stop_or_leave"), end="")
        typed = self.keyboard.line().casefold()
        if typed in ("l", "leave"):
            raise KeyboardInterrupt
        if typed in ("s", "stop", "停", "停止"):
            notes = [run.tasks[name].note for name in answers.cancel(self.engine)]
            again = say(run.lang, "stopped", command=command("retry", run.folder))
            self.board.tell("\n".join([*notes, again]))
