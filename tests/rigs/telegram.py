"""A loopback stand-in for the Telegram Bot API: enough for OpenClaw's channel, which long-polls it."""

import email
import email.policy
import html
import io
import itertools
import json
import re
import threading
import time
import zipfile
from http.server import ThreadingHTTPServer
from typing import NamedTuple, Optional

from rigs.cli_model import Handler

_NO_POSTS = ("sendChatAction", "editMessageReplyMarkup")


class Place(NamedTuple):
    """Where a user talks to a bot: in private, or in a topic of a forum."""

    bot: int
    user: int
    group: Optional[int] = None
    topic: Optional[int] = None

    @property
    def chat(self):
        return self.group or self.user


class Post(NamedTuple):
    """A message from a bot."""

    at: float
    bot: int
    chat: int
    topic: Optional[int]
    text: str  # as the user sees it; a file's caption
    file: Optional[str]  # the name of an attachment
    content: Optional[str]


class Telegram(ThreadingHTTPServer):
    block_on_close = False
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.polling = set()  # the bots that have asked for updates
        self.refuses_once = set()  # a message that holds one of these texts gets an error, the first time
        self._keyboards = {}  # by message id
        self._posts, self._updates = {}, {}  # by message id; by bot
        self._ids, self._news = itertools.count(1), threading.Condition()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def say(self, place, text):
        sender = _user(place.user)
        message = {**_message(next(self._ids), place.chat, place.topic), "from": sender, "text": text}
        if place.group:
            mention = f"@{_bot(place.bot)['username']}"
            message["text"] = f"{mention} {text}"
            message["entities"] = [{"type": "mention", "offset": 0, "length": len(mention)}]
        self._push(place.bot, message=message)

    def with_buttons(self, place):
        """The id of the last message there that came with buttons."""
        here = self.posts(place)
        return next(
            (number for number in reversed(list(self._keyboards)) if self._posts.get(number) in here), None
        )

    def press(self, place, number, label):
        keyboard = self._keyboards[number]
        (data,) = (
            key["callback_data"] for row in keyboard["inline_keyboard"] for key in row if key["text"] == label
        )
        message = {**_message(number, place.chat, place.topic), "from": _bot(place.bot)}
        message.update(text=self._posts[number].text, reply_markup=keyboard)
        query = {"id": str(next(self._ids)), "from": _user(place.user), "chat_instance": "1"}
        self._push(place.bot, callback_query={**query, "message": message, "data": data})

    def _push(self, bot, **update):
        with self._news:
            self._updates.setdefault(bot, []).append({"update_id": next(self._ids), **update})
            self._news.notify_all()

    def posts(self, place=None):
        """What stands in a chat now, after edits and deletions. With no place, in every chat."""
        wanted = place and (place.bot, place.chat, place.topic)
        posts = list(self._posts.values())
        return [post for post in posts if wanted in (None, (post.bot, post.chat, post.topic))]

    def answer(self, bot, method, args):
        if method == "getUpdates":
            return self._poll(bot, int(args.get("offset") or 0), float(args.get("timeout") or 0))
        if method == "getMe":
            return _bot(bot)
        if method == "getChat":
            return _chat(int(args["chat_id"]))
        if method == "getWebhookInfo":
            return {"url": "", "pending_update_count": 0}
        if method == "deleteMessage":
            self._posts.pop(int(args["message_id"]), None)
        elif method.startswith(("send", "editMessage")) and method not in _NO_POSTS:
            return self._post(bot, args)
        return True

    def _poll(self, bot, offset, seconds):
        def due():
            return [update for update in self._updates.get(bot, []) if update["update_id"] >= offset]

        self.polling.add(bot)
        with self._news:
            self._updates[bot] = due()  # an offset confirms the updates before it
            return self._news.wait_for(due, min(seconds, 25))

    def _post(self, bot, args):
        number, chat = int(args.get("message_id") or next(self._ids)), int(args["chat_id"])
        edited = self._posts.get(number)
        topic = edited.topic if edited else int(args.get("message_thread_id") or 0) or None
        text = args.get("text") or args.get("caption") or ""
        if args.get("parse_mode") == "HTML":
            text = html.unescape(re.sub(r"<[^<>]*>", "", text))
        if markup := args.get("reply_markup"):
            self._keyboards[number] = json.loads(markup) if isinstance(markup, str) else markup
        self._posts[number] = Post(time.time(), bot, chat, topic, text, args.get("file"), args.get("content"))
        return {**_message(number, chat, topic), "from": _bot(bot), "text": text}


def _user(number):
    return {"id": number, "is_bot": False, "first_name": f"U{number}"}


def _bot(number):
    return {"id": number, "is_bot": True, "first_name": f"B{number}", "username": f"b{number}_bot"}


def _chat(number):
    if number > 0:
        return {"id": number, "type": "private"}
    return {"id": number, "type": "supergroup", "title": "Team", "is_forum": True}


def _message(number, chat, topic):
    thread = {"message_thread_id": topic, "is_topic_message": True} if topic else {}
    return {"message_id": number, "date": int(time.time()), "chat": _chat(chat), **thread}


class _Handler(Handler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        kind, data = self.headers.get("Content-Type", ""), self._body()
        args = _form(kind, data) if kind.startswith("multipart") else json.loads(data or "{}")
        bot, method = re.match(r"/bot(\d+):[^/]*/(\w+)", self.path).groups()
        refused = {text for text in self.server.refuses_once if text in args.get("text", "")}
        if refused:
            self.server.refuses_once -= refused
            error = {"ok": False, "error_code": 400, "description": "Bad Request: try again"}
            return self.reply(400, "application/json", json.dumps(error))
        result = self.server.answer(int(bot), method, args)
        return self.reply(200, "application/json", json.dumps({"ok": True, "result": result}))

    do_GET = do_POST

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # a gateway that was stopped
            self.close_connection = True

    def _body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data


def _form(kind, data):
    head = f"Content-Type: {kind}\r\n\r\n".encode()
    args = {}
    data = re.sub(rb'(; ?filename=)([^"\r]+)', rb'\1"\2"', data)  # OpenClaw's client does not quote a space
    for part in email.message_from_bytes(head + data, policy=email.policy.HTTP).iter_parts():
        data = part.get_payload(decode=True)
        if part.get_filename():
            args.update(file=part.get_filename(), content=text_of_file(data))
        else:
            args[part.get_param("name", header="content-disposition")] = data.decode("utf-8", "replace")
    return args


def text_of_file(data):
    """Of a Word document, its paragraphs."""
    if not data.startswith(b"PK"):
        return data.decode("utf-8", "replace")
    markup = zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml").decode()
    return html.unescape(re.sub(r"<[^<>]*>", "", markup.replace("</w:p>", "\n")))
