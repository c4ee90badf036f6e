"""Makes this Python say that it is on macOS, with no /proc, no adoption of orphans, and Apple's programs."""

import builtins
import ctypes
import io
import os
import subprocess
import sys
import urllib.request  # noqa: F401  (on macOS it would load a system library)

PROGRAMS = [sys.executable, "-BIS", os.path.join(os.path.dirname(__file__), "programs.py")]


def without_proc(function):
    def call(path=".", *arguments, **options):
        if isinstance(path, (str, os.PathLike)) and f"{path}/".startswith("/proc/"):
            raise FileNotFoundError(2, "No such file or directory", str(path))
        return function(path, *arguments, **options)

    return call


class Popen(subprocess.Popen):
    def __init__(self, args, *arguments, **options):
        if args[0] in ("/bin/ps", "/usr/bin/caffeinate"):
            args = [*PROGRAMS, os.path.basename(args[0]), *args[1:]]
        super().__init__(args, *arguments, **options)


sys.platform = "darwin"
builtins.open = io.open = without_proc(io.open)
os.stat, os.listdir = without_proc(os.stat), without_proc(os.listdir)
subprocess.Popen = Popen
ctypes.CDLL = lambda name: object()  # a C library that has no prctl
