"""The Telegram chats of a test gateway: who may write, and to which agent. A case takes a fresh one."""

import itertools
from typing import NamedTuple

from rigs.telegram import Place, Telegram

BOTS = {"default": 901, "desk": 902}  # by account name; no user may have such an id
FORUM = -1001000
FIRST_USER = 111  # an owner whose DM has OpenClaw's default scope: the agent's main session
USERS_OF_A_KIND = 30


class Chat(NamedTuple):
    telegram: Telegram
    place: Place
    session: str

    def say(self, text):
        self.telegram.say(self.place, text)

    def posts(self):
        return self.telegram.posts(self.place)

    def buttons(self):
        return self.telegram.with_buttons(self.place)

    def press(self, post, label):
        self.telegram.press(self.place, post, label)


class Chats:
    def __init__(self, telegram, main_agents):
        self.telegram = telegram
        kinds = list(itertools.product(main_agents, (True, False)))
        starts = itertools.count(1000, 1000)
        self._users = {kind: range(start, start + USERS_OF_A_KIND) for kind, start in zip(kinds, starts)}
        self._unused = {kind: iter(users) for kind, users in self._users.items()}
        self._topics = itertools.count(10)

    def private(self, agent="main", owner=True, account="default"):
        user = next(self._unused[agent, owner])
        return Chat(self.telegram, Place(BOTS[account], user), f"agent:{agent}:telegram:direct:{user}")

    def main_session(self):
        return Chat(self.telegram, Place(BOTS["default"], FIRST_USER), "agent:main:main")

    def topic(self):
        place = Place(BOTS["default"], FIRST_USER, FORUM, next(self._topics))
        return Chat(self.telegram, place, f"agent:main:telegram:group:{FORUM}:topic:{place.topic}")

    def config(self):
        everyone, owners, bindings = [FIRST_USER], [FIRST_USER], []
        for (agent, owner), users in self._users.items():
            everyone += users
            owners += users if owner else []
            bindings += [_own_session(agent, user) for user in users]
        bindings.append({"agentId": "main", "match": {"channel": "telegram", "accountId": "*"}})
        common = {
            "apiRoot": self.telegram.url,
            "dmPolicy": "allowlist",
            "allowFrom": list(map(str, everyone)),
            "groups": {str(FORUM): {"requireMention": True}},
        }
        accounts = {name: {"botToken": f"{bot}:made-up", **common} for name, bot in BOTS.items()}
        return {
            "channels": {"telegram": {**common, "accounts": accounts}},
            "bindings": bindings,
            "commands": {"ownerAllowFrom": [f"telegram:{user}" for user in owners]},
        }


def _own_session(agent, user):
    match = {"channel": "telegram", "accountId": "*", "peer": {"kind": "direct", "id": str(user)}}
    return {"agentId": agent, "match": match, "session": {"dmScope": "per-channel-peer"}}
