"""What each chat channel takes. The figures are from OpenClaw 2026.9.6 and each channel's plugin."""

from __future__ import annotations

import math
from typing import NamedTuple

from baton.core.store.run import Run
from baton.driver.chat.state import Chat

MAX_FILES = 10  # each is a message of its own, so more would bury the answer
RESERVE = 2  # of a quota: for the line on who has what, and for one question or warning before the answer


class Channel(NamedTuple):
    chars: int = 4_000  # in one message. OpenClaw splits a longer one.
    files_in_reply: int = MAX_FILES  # in a turn that the user began; a woken turn or a job has no such limit
    quota: int = 0  # messages that a bot may send for each one of the user's, if that is limited
    hours: float = math.inf  # for how long after the user's last message it may send any
    buttons: bool = False  # whether a press reaches the agent as a message from the user
    tables: bool = False  # whether a table is drawn. Elsewhere OpenClaw makes it a list or a block of code.
    names_accounts: bool = False  # its plugin names the bot's account itself, and never "default"

    def room_for_files(self, text: str, is_reply: bool) -> int:
        left = self.quota - RESERVE - math.ceil(len(text) / self.chars) if self.quota else MAX_FILES
        return max(1, min(left, self.files_in_reply if is_reply else MAX_FILES))


CHANNELS = {
    "feishu": Channel(buttons=True, tables=True),
    # The service promises 24 hours, and some users see 15.
    "openclaw-weixin": Channel(files_in_reply=1, quota=10, hours=15, tables=True, names_accounts=True),
    "wecom": Channel(),
    "dingtalk-connector": Channel(chars=2_000, names_accounts=True),
    "qqbot": Channel(chars=5_000, quota=4, hours=1),
    "telegram": Channel(buttons=True),
    "slack": Channel(chars=8_000),  # it has buttons, but a press comes only as a note in a heartbeat
    "discord": Channel(chars=2_000),
    "whatsapp": Channel(),
    "": Channel(tables=True),  # OpenClaw's own chat
}


def named(name: str) -> Channel:
    return CHANNELS.get(name, Channel())


def of_run(run: Run) -> Channel:
    return named(Chat(run).origin.channel)
