"""What the tests need, at pinned versions, and how it is installed.

Everything goes into the tools folder, apart from the SYSTEM packages.
"""

import os
import re
import shutil
import subprocess
import sys

from rigs.tools import BINS, REPO, TOOLS, clean_env, program

PYTEST = ["pytest==8.4.2"]
LINTERS = ["ruff==0.17.8", "mypy==1.18.2"]
PEER = ["cli-agent-orchestrator==2.5.4"]  # for the benchmark only
NODE = ["node@24.24.0"]
CLIS = [
    "openclaw@2026.9.6",
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
    "clawhub@0.23.3",
]
ACP = [
    "@agentclientprotocol/sdk@2.4.0",  # for the protocol's schema
    "@agentclientprotocol/claude-agent-acp@0.101.0",
    "@agentclientprotocol/codex-acp@2.13.0",
    "opencode-ai@1.19.5",
    "@qwen-code/qwen-code@0.24.4",
]
CHANNELS = ["@openclaw/feishu@2026.9.5", "@tencent-weixin/openclaw-weixin@2.4.9"]
WITH_SLACK = [*CHANNELS, "@openclaw/slack@2026.9.6"]  # for a long test only, as it takes minutes to install
SYSTEM = ["chromium", "fonts-noto-cjk", "git", "iproute2", "procps", "libevent-core-2.1-7", "libutempter0"]
SYSTEM += [
    "wine",
    "wine64",
    "libwrap0",
    "openssh-client",
    "libreoffice-writer-nogui",
    "poppler-utils",
    "lsof",
]
_FOR_NPM = re.compile("^npm_config_|_proxy$|^NODE_EXTRA_CA_CERTS$", re.I)  # how it reaches its registry


def call(*argv, **options):
    if subprocess.call(list(map(str, argv)), **{"cwd": REPO, **options}):
        sys.exit(f"failed: {' '.join(map(str, argv))}")


def pip(folder, packages):
    if subprocess.call([sys.executable, "-m", "venv", folder]):
        sys.exit("This Python cannot make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    call(folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages)


def npm(folder, packages):
    env = {**os.environ, "PATH": os.pathsep.join([str(BINS[1]), os.environ["PATH"]])}  # the pinned Node first
    call(
        "npm",
        "install",
        "--no-audit",
        "--no-fund",
        "--no-package-lock",
        "--prefix",
        folder,
        *packages,
        env=env,
    )


def plugins(folder, packages):
    """With OpenClaw's own command, in a HOME of their own: Feishu's runs only if OpenClaw installed it."""
    shutil.rmtree(folder / ".openclaw", ignore_errors=True)
    registry = {name: value for name, value in os.environ.items() if _FOR_NPM.search(name)}
    env = clean_env(folder, **registry)
    env["PATH"] += os.pathsep + os.path.dirname(shutil.which("npm"))
    env.setdefault("npm_config_userconfig", os.path.expanduser("~/.npmrc"))
    for package in packages:
        call(program("openclaw"), "plugins", "install", package, "--pin", env=env, stdin=subprocess.DEVNULL)


def debian(folder, packages):
    """A copy of a Debian package for the tests alone, whatever the machine already has."""
    call("apt-get", "download", *packages, cwd=folder)
    for archive in folder.glob("*.deb"):
        call("dpkg", "--extract", archive, folder)


def micromamba(folder, packages):
    """Packages for Windows, which the tests run under wine."""
    source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    call("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "python", *source, *packages)


# By their folder in the tools, in the order in which they are installed.
PROGRAMS = {
    "tmux": (debian, ["tmux"]),
    "sshd": (debian, ["openssh-server"]),
    "windows": (micromamba, ["python=3.11"]),
    "node": (npm, NODE),
    "cli": (npm, CLIS),
    "codex-0.155.1": (npm, ["@openai/codex@0.155.1"]),
    "openclaw-2026.8.2": (npm, ["openclaw@2026.8.2"]),
    "acp": (npm, ACP),
    "skills-ref": (pip, ["skills-ref==0.1.1"]),  # the Agent Skills validator
    "plugins": (plugins, CHANNELS),
}


def is_installed(name, packages):
    stamp = TOOLS / name / "installed.txt"
    return stamp.exists() and stamp.read_text() == " ".join(packages)


def once(name, installer, packages):
    """Install into a folder of the tools, unless it already has exactly these packages."""
    folder = TOOLS / name
    if not is_installed(name, packages):
        folder.mkdir(parents=True, exist_ok=True)
        installer(folder, packages)
        (folder / "installed.txt").write_text(" ".join(packages))
    return folder


def real_programs(**more):
    """Install those that are missing. First check that all of them can be installed, and tell the user."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        sys.exit("The real programs need Debian or Ubuntu. `python3 tests/run.py` runs the quick tests here.")
    missing = {
        name: entry for name, entry in {**PROGRAMS, **more}.items() if not is_installed(name, entry[1])
    }
    system = [name for name in SYSTEM if not _system_has(name)]
    installers = {installer for installer, _ in missing.values()}
    uses_apt = bool(system) or debian in installers
    if lacking := list(_lacking(installers, uses_apt)):
        sys.exit("\n  ".join(["Nothing was installed. The real programs need:", *lacking]))
    if system or missing:
        _announce(system, missing)
    if uses_apt:
        _apt("update")
    if system:
        _apt("install", "--yes", "--no-install-recommends", *system)
    for name, (installer, packages) in missing.items():
        once(name, installer, packages)


def _system_has(package):
    status = subprocess.run(["dpkg-query", "--show", "--showformat=${Status}", package], capture_output=True)
    return b"ok installed" in status.stdout


def _lacking(installers, uses_apt):
    if {npm, plugins} & installers and not shutil.which("npm"):
        yield "npm, which comes with Node.js, to install OpenClaw and the coding CLIs"
    if micromamba in installers and not shutil.which("micromamba"):
        yield "micromamba, to install the Windows Python that runs under wine"
    if uses_apt and os.geteuid() and not shutil.which("sudo"):
        yield "root or sudo, for apt-get"
    as_root = ["--map-root-user"] if os.geteuid() else []
    unshare = ["unshare", "--net", "--pid", "--fork", "--mount-proc", *as_root, "true"]
    if not shutil.which("unshare") or subprocess.run(unshare, capture_output=True).returncode:
        yield f"namespaces, to keep them apart from this machine: `{' '.join(unshare)}` must work"


def _announce(system, missing):
    if system:
        print(f"To install on this system, with apt-get as root: {' '.join(system)}")
    if missing:
        print(f"To install in {TOOLS} (about 5 GB for all the programs):")
    for installer, packages in missing.values():
        print(f"  {installer.__name__}: {' '.join(packages)}")
    sys.stdout.flush()
    is_watched = sys.stdin.isatty() and not os.environ.get("CI")
    if is_watched and input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
        sys.exit("Nothing was installed.")


def _apt(*arguments):
    sudo = ["sudo"] if os.geteuid() else []
    call(
        *sudo,
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
        *arguments,
        stdout=subprocess.DEVNULL,
    )
