"""Chromium, headless, driven over its DevTools pipe."""

import base64
import fcntl
import json
import os
import subprocess
from contextlib import contextmanager

from rigs.tools import clean_env, until

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"
)


class Browser:
    def __init__(self, commands, replies):
        self._commands, self._replies, self._count, self._session = commands, replies, 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)

    def call(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        while True:
            reply = json.loads(b"".join(iter(self._byte, b"\0")))
            if reply.get("id") == self._count:
                return reply["result"]

    def _byte(self):
        byte = self._replies.read(1)
        assert byte, "Chromium has exited"
        return byte

    def open(self, path, width, scheme, height=800):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Page.navigate", url=path.as_uri())
        until(lambda: self.value("location.protocol + document.readyState") == "file:complete")

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def picture(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def chromium(home):
    (theirs_in, commands), (replies, theirs_out) = os.pipe(), os.pipe()
    high = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (theirs_in, theirs_out)]
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium's sandbox does not start as root
    process = subprocess.Popen(
        ["bash", "-c", f'exec chromium "$@" 3<&{high[0]} 4>&{high[1]}', "-", *_FLAGS.split(), *sandbox],
        env=clean_env(home),
        pass_fds=high,
        stderr=subprocess.DEVNULL,
    )
    for end in (theirs_in, theirs_out, *high):
        os.close(end)
    try:
        with open(replies, "rb") as reader:
            yield Browser(commands, reader)
    finally:
        os.close(commands)
        process.terminate()
        process.wait()
