"""A scripted model for a real OpenClaw gateway. Each agent's model has the agent's own name.

A script takes a `Request` and answers with text, a list of `Call`s or an `HttpError`. Each request
has its own thread, so a script makes its agent slow by blocking, best on a `threading.Event`.
"""

import json
import re
import threading
import time
import traceback
import uuid
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from rigs.cli_model import Handler, HttpError

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}  # of every answer
# OpenClaw adds its own notes to a request as user messages that begin like this.
_CONTEXT = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "OpenClaw runtime context")
_POINTER = re.compile(r"[:：] ?(/.*/brief\.md)")
_MORE = re.compile(r"Use offset=(\d+) to continue\.\]\s*$")  # how `read` ends a page of a long file


class WithFiles(NamedTuple):
    """A worker's result, and the other files that it makes, by name."""

    text: str
    files: dict


class Call(NamedTuple):
    tool: str
    args: dict


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class Request:
    def __init__(self, data):
        self.size, self.at, self.body = len(data), time.time(), json.loads(data)
        self.agent = self.body["model"]
        said = [one for one in self.body["messages"] if not text_of(one).startswith(_CONTEXT)]
        start = max(at for at, one in enumerate(said) if one["role"] == "user")
        self.system = text_of(said[0])
        self.prompt = text_of(said[start])  # the message that started this turn
        self.rounds = []  # this turn's tool results, one list for each message of calls
        for message in said[start + 1 :]:
            if message["role"] == "assistant":
                self.rounds.append([])
            elif message["role"] == "tool":
                self.rounds[-1].append(text_of(message))
        keys = re.findall(r"Runtime: .*?session=(\S+)", "\n".join(map(text_of, self.body["messages"])))
        self.session = keys[-1] if keys else ""
        self.tools = {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}
        self.answer = self.error = None

    @property
    def results(self):
        """The texts that the last calls gave. A Code Mode cell gives them in JSON, over several waits."""
        if not self.code_mode:
            return self.rounds[-1]
        cells = self._cells()
        while cells[:-1] and cells[-2].get("status") == "waiting":
            cells[-2:] = [{**cells[-1], "output": cells[-2]["output"] + cells[-1].get("output", [])}]
        shown = [item.get("text") or item.get("value") for item in cells[-1].get("output", [])]
        values = [*shown, cells[-1].get("value") or cells[-1].get("error") or ""]
        return [value if isinstance(value, str) else json.dumps(value) for value in values]

    @property
    def unfinished_cell(self):
        """The id to wait for, if the last cell has outlasted its ten seconds."""
        last = self._cells()[-1] if self.code_mode else {}
        return last["runId"] if last.get("status") == "waiting" else None

    def _cells(self):
        return [json.JSONDecoder().raw_decode(texts[-1], texts[-1].index("{"))[0] for texts in self.rounds]

    @property
    def code_mode(self):
        return "code" in self.tools.get("exec", {}).get("parameters", {}).get("properties", {})


class _Handler(Handler):
    def do_POST(self):
        request = Request(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.consult(request)
        if isinstance(answer, HttpError):
            error = {"error": {"message": answer.message, "type": "invalid_request_error"}}
            return self.reply(answer.status, "application/json", json.dumps(error))
        if isinstance(answer, str):
            delta, reason = {"content": answer}, "stop"
        else:
            delta, reason = {"tool_calls": [_wire(*pair) for pair in enumerate(answer)]}, "tool_calls"
        choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}]
        head = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": request.agent}
        chunks = [json.dumps({**head, "choices": [{"index": 0, **choice}]}) for choice in choices]
        chunks.append(json.dumps({**head, "choices": [], "usage": USAGE}))
        return self.reply(
            200, "text/event-stream", "".join(f"data: {one}\n\n" for one in [*chunks, "[DONE]"])
        )


def _wire(index, call):
    function = {"name": call.tool, "arguments": json.dumps(call.args, ensure_ascii=False)}
    return {"index": index, "id": f"call{uuid.uuid4().hex[:12]}", "type": "function", "function": function}


class Model(ThreadingHTTPServer):
    block_on_close = False
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts = {}  # by agent; "summary" and "subagent" answer for spawned sessions
        self.requests = []
        self.errors = []  # tracebacks of scripts that raised
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def consult(self, request):
        if ":subagent:" in request.session:
            request.agent = "summary" if re.search(r"\[baton:\w+:summary:", request.prompt) else "subagent"
        self.requests.append(request)
        try:
            request.answer = self.scripts[request.agent](request)
        except Exception:
            request.error = traceback.format_exc()
            self.errors.append(request.error)
            request.answer = HttpError(400, "The script failed")
        return request.answer

    def heard(self, agent):
        return [request for request in self.requests if request.agent == agent]

    def briefs(self, agent):
        return briefs(self.heard(agent))


def briefs(requests):
    """The briefs that started a turn, in order. For a pointer, the text of its file."""
    sends = [request.prompt for request in requests if not request.rounds and "[baton:" in request.prompt]
    return [Path(found[1]).read_text("utf-8") if (found := _POINTER.search(send)) else send for send in sends]


def worker(result, in_reply=False, steps=0):
    """A script that does what a brief asks. `result(brief)` gives the text, and may block.

    With `in_reply` it writes no file. It makes `steps` other tool calls first, four in each message.
    """

    def answer(request):
        brief, done = request.prompt, len(request.rounds)
        if "[baton:" not in brief:
            return "ANNOUNCE_SKIP" if "announce step" in brief else "REPLY_SKIP"
        if pointer := _POINTER.search(brief):
            pages, where = [], {}
            while not pages or where:
                if len(pages) == done:
                    return [Call("read", {"path": pointer[1], **where})]
                pages.append(request.rounds[len(pages)][0])
                more = _MORE.search(pages[-1])
                where = {"offset": int(more[1])} if more else {}
            brief, done = "\n".join(pages), done - len(pages)
        if done < steps // 4:
            return [Call("write", {"path": f"note-{done}-{n}.txt", "content": "A note."}) for n in range(4)]
        if in_reply:
            return result(brief)
        if done > steps // 4:
            return "REPLY_SKIP" if "REPLY_SKIP" in brief else "Written."
        made = result(brief)
        text, files = made if isinstance(made, WithFiles) else (made, {})
        files = {f"{artifacts_folder(brief)}/{name}": content for name, content in files.items()}
        files[result_path(brief)] = text
        return [Call("write", {"path": path, "content": content}) for path, content in files.items()]

    return answer


def out_of_credit(request):
    """The script of an agent whose provider's account is empty.

    OpenClaw then shuts this agent's key out for minutes, so no later case may use the agent.
    """
    return HttpError(402, "Insufficient Balance")


def result_path(brief):
    return re.findall(r"[:：] ?(/.*/results/.*\.md)", brief)[-1]


def artifacts_folder(brief):
    return re.findall(r"[:：] ?(/.*/artifacts/.*)", brief)[-1]
