"""Feishu, WeChat and Slack on a test gateway: the real plugins, against loopback stand-ins for the services.

Each chat is for one case, and has the `say`, `posts` and `session` of a Telegram chat.
"""

import shutil

from rigs import slack
from rigs.feishu import Feishu, Place, open_id
from rigs.telegram import Post, text_of_file
from rigs.tools import TOOLS
from rigs.wechat import WeChat, user_id

BOT, USER = "desk", "li"  # the bot's account is not named "default", as in OpenClaw's own example
WECHAT_AGENT = "weixin"  # with default settings all its private chats share its main session
SLACK_USER = "U0000000001"


class FeishuChat:
    def __init__(self, service, place, session):
        self.service, self.place, self.session = service, place, session

    def say(self, text):
        self.service.say(self.place, text)

    def posts(self):
        return [
            Post(post.at, post.bot, post.chat, None, post.text, post.file, text_of_file(post.content or b""))
            for post in self.service.posts(self.place)
        ]

    def buttons(self):
        return next((post for post in reversed(self.service.posts(self.place)) if post.buttons), None)

    def press(self, post, label):
        self.service.press(self.place, post, label)


class WeChatChat:
    session = f"agent:{WECHAT_AGENT}:main"

    def __init__(self, service):
        self.service = service

    def say(self, text):
        self.service.say(USER, text)

    def posts(self):
        return [Post(post.at, 0, 0, None, post.text, post.file, "") for post in self.service.posts(USER)]


class SlackChat:
    session = f"agent:main:slack:direct:{SLACK_USER.lower()}"
    place = slack.Place(SLACK_USER)

    def __init__(self, service):
        self.service = service

    def say(self, text):
        self.service.say(self.place, text)

    def posts(self):
        return [
            Post(post.at, 0, post.chat, None, post.text, post.file, text_of_file(post.content or b""))
            for post in self.service.posts(self.place)
        ]


class MoreChats:
    def __init__(self, gateway, stack, with_slack):
        self._slack = stack.enter_context(slack.Slack(gateway.port)) if with_slack else None
        if self._slack:
            gateway.env["SLACK_API_URL"] = self._slack.url
        self._feishu, self._wechat = (
            stack.enter_context(Feishu(gateway.home, [BOT])),
            stack.enter_context(WeChat()),
        )
        # The gateway starts from the state that `openclaw plugins install` left: see install.py.
        installed = TOOLS / ("slack" if with_slack else "plugins")
        shutil.copytree(installed / ".openclaw/state", gateway.config.parent / "state")
        self._wechat.log_in(gateway.config.parent, USER)
        gateway.env["NODE_EXTRA_CA_CERTS"] = str(self._feishu.certificate)

    def is_connected(self):
        has_slack = not self._slack or self._slack.is_connected()
        return has_slack and self._feishu.is_connected() and USER in self._wechat.polling

    def feishu_private(self):
        session = f"agent:main:feishu:direct:{open_id(BOT, USER)}"
        return FeishuChat(self._feishu, Place(BOT, USER), session)

    def feishu_group(self, name="team"):
        return FeishuChat(self._feishu, Place(BOT, USER, name), f"agent:main:feishu:group:oc_{name}")

    def wechat(self):
        return WeChatChat(self._wechat)

    def slack(self):
        return SlackChat(self._slack)

    def config(self, so_far):
        """The change to the config. Its lists are those `so_far`, with more."""
        owner = open_id(BOT, USER)
        access = {"dmPolicy": "allowlist", "groupPolicy": "open", "allowFrom": [owner]}
        bindings = [
            {
                "agentId": "main",
                "match": {"channel": "feishu", "accountId": BOT},
                "session": {"dmScope": "per-channel-peer"},
            },
            {"agentId": WECHAT_AGENT, "match": {"channel": "openclaw-weixin", "accountId": "*"}},
        ]
        owners = [f"feishu:{owner}", f"openclaw-weixin:{user_id(USER)}"]
        channels = {
            "feishu": {**self._feishu.config(), **access},
            "openclaw-weixin": {"cdnBaseUrl": self._wechat.url},
        }
        if self._slack:
            channels["slack"] = {**slack.CONFIG, **access, "allowFrom": [SLACK_USER]}
            bindings.append({**bindings[0], "match": {"channel": "slack"}})
            owners.append(f"slack:{SLACK_USER}")
        enabled = {name: {"enabled": True} for name in channels}
        return {
            "plugins": {"allow": ["telegram", *channels], "entries": enabled},
            "channels": channels,
            "bindings": [*so_far["bindings"], *bindings],
            "commands": {"ownerAllowFrom": [*so_far["commands"]["ownerAllowFrom"], *owners]},
        }
