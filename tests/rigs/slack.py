"""A loopback stand-in for the Slack Web API: enough for OpenClaw's plugin in HTTP mode, with one bot.

Events go to /slack/events on the gateway's own port. Slack's own limits are not enforced.
"""

import hashlib
import hmac
import http.client
import itertools
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Optional
from urllib.parse import parse_qsl

BOT, TEAM, APP, SECRET = "U0000000BOT", "T0000000001", "A0000000001", "made-up-signing-secret"
CONFIG = {"enabled": True, "mode": "http", "botToken": "xoxb-made-up", "signingSecret": SECRET}


class Place(NamedTuple):
    """Where a user (U...) talks to the bot: in private, in a channel (C...), or in a thread of either."""

    user: str
    channel: Optional[str] = None
    thread: Optional[str] = None  # the `ts` of its first message

    @property
    def chat(self):
        return self.channel or f"D{self.user[1:]}"


class Post(NamedTuple):
    """A message from the bot."""

    id: str
    at: float
    chat: str
    thread: Optional[str]
    text: str  # in Slack's mrkdwn; a file's caption
    blocks: list
    file: Optional[str] = None  # the name of an attachment
    content: Optional[bytes] = None
    edits: int = 0


class Slack(ThreadingHTTPServer):
    block_on_close = False
    request_queue_size = 64

    def __init__(self, gateway_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.gateway_port = f"http://127.0.0.1:{self.server_port}/api/", gateway_port
        self.uploads, self._posts, self._ids = {}, {}, itertools.count(1)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def is_connected(self):
        return self._push(json.dumps({"type": "url_verification", "challenge": "ready"})) == 200

    def say(self, place, text):
        """Write to the bot, which in a channel is mentioned. Gives the message's `ts`."""
        stamp = self._stamp()
        event = {"type": "message", "user": place.user, "channel": place.chat, "ts": stamp, "event_ts": stamp}
        event.update(channel_type="im", text=text, **({"thread_ts": place.thread} if place.thread else {}))
        if place.channel:
            event.update(type="app_mention", channel_type="channel", text=f"<@{BOT}> {text}")
        envelope = {"type": "event_callback", "team_id": TEAM, "api_app_id": APP, "event": event}
        assert self._push(json.dumps({**envelope, "event_id": f"Ev{uuid.uuid4().hex}"})) == 200
        return stamp

    def posts(self, place):
        """What stands in a chat now, threads included, after edits and deletions."""
        return [post for post in list(self._posts.values()) if post.chat == place.chat]

    def _stamp(self):
        return f"{int(time.time())}.{next(self._ids):06}"

    def _push(self, body):
        now = str(int(time.time()))
        digest = hmac.new(SECRET.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": "application/json",
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={digest}",
        }
        link = http.client.HTTPConnection("127.0.0.1", self.gateway_port, timeout=120)
        try:
            link.request("POST", "/slack/events", body, headers)
            return link.getresponse().status
        finally:
            link.close()

    def answer(self, method, args):
        if method == "auth.test":
            return {"user_id": BOT, "bot_id": "B0000000001", "team_id": TEAM, "app_id": APP, "user": "bot"}
        if method == "users.info":
            return {"user": {"id": args["user"], "name": args["user"], "profile": {}}}
        if method == "conversations.open":
            return {"channel": {"id": Place(args["users"]).chat}}
        if method == "conversations.info":
            chat = args["channel"]
            about = (
                {"is_im": True, "user": f"U{chat[1:]}"}
                if chat[0] == "D"
                else {"is_channel": True, "name": "team"}
            )
            return {"channel": {"id": chat, **about}}
        if method in ("chat.postMessage", "chat.startStream"):
            return self._post(args["channel"], args, _text(args))
        if method in ("chat.update", "chat.appendStream", "chat.stopStream"):
            return self._edit(args, append=method != "chat.update")
        if method == "files.getUploadURLExternal":
            number = f"F{next(self._ids):010}"
            return {"file_id": number, "upload_url": f"{self.url}upload/{number}"}
        if method == "files.completeUploadExternal":
            file = json.loads(args["files"])[0]
            self._post(
                args["channel_id"],
                args,
                args.get("initial_comment", ""),
                file["title"],
                self.uploads[file["id"]],
            )
            return {"files": [file]}
        if method == "chat.delete":
            self._posts.pop(args["ts"], None)
        return {"messages": [], "members": [], "channels": []}

    def _post(self, to, args, text, *file):
        stamp, chat = self._stamp(), Place(to).chat if to[0] == "U" else to
        blocks = json.loads(args.get("blocks", "[]"))
        self._posts[stamp] = Post(stamp, time.time(), chat, args.get("thread_ts"), text, blocks, *file)
        return {"ts": stamp, "channel": chat, "message": {"ts": stamp, "thread_ts": args.get("thread_ts")}}

    def _edit(self, args, append):
        post = self._posts[args["ts"]]
        text, blocks = post.text * append + _text(args), json.loads(args.get("blocks", "[]"))
        self._posts[post.id] = post._replace(text=text, blocks=blocks, edits=post.edits + 1)
        return {"ts": post.id, "channel": post.chat}


def _text(args):
    chunks = [chunk.get("text", "") for chunk in json.loads(args.get("chunks", "[]"))]
    return args.get("text") or args.get("markdown_text") or "".join(chunks)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        method, _, upload = self.path.removeprefix("/api/").partition("/")
        if upload:
            self.server.uploads[upload] = data
        result = {} if upload else self.server.answer(method, dict(parse_qsl(data.decode())))
        body = json.dumps({"ok": True, **result}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
