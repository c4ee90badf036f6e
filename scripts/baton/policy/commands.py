"""The shell commands that each level lets through: the one table behind every CLI and ACP.

`requests.py` holds a command against these rules, and clis/gemini/rules.py words them for Gemini, which
decides by itself. So a pattern here must suit Gemini too: no lookahead, and no `*`, `+` or `?` after a `)`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

# What a command does with its arguments, any of which may be a path.
Access = Literal["write", "read", "none"]


class Rule(NamedTuple):
    start: str  # a pattern for the command's first words
    waits: str = ""  # a pattern for the start of any further word that the user must be asked about
    access: Access = "write"


def _one_of(commands: Iterable[str]) -> str:
    return "|".join(map(literal, commands))


def literal(text: str) -> str:
    """A pattern for just this text. `re.escape` also escapes characters that Gemini would then refuse."""
    return re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", text)


_END = r"""[ "'\\;&|]"""  # after a word
_OPERAND = r"""[^-0-9 "'\\;&|>]"""  # any word but an option or a number
_NAME = rf"[A-Za-z:][\w:-]*{_END}"  # a word that is no file, and so may be another verb or target

# These may stand before any command, and change nothing of what it does.
_VARIABLE = r"(?:CI|NO_COLOR|NODE_ENV|PYTHON(?:PATH|DONTWRITEBYTECODE|UNBUFFERED))=[\w.:/-]* "
PREFIX = rf"(?:{_VARIABLE}|)(?:{_VARIABLE}|)(?:timeout \d+s? |)"

_SED_CHANGE = "|".join(f"s[{mark}][^{mark}']*[{mark}][^{mark}']*[{mark}]g?" for mark in "/|#")
_FIND_ACTIONS = "-(?:exec|ok|delete|fprint|fls)"

READING = (
    Rule("cat|head|tail|grep|wc|ls|cut|diff|cd", access="read"),
    Rule("pwd|echo|true|which", access="none"),
    Rule("sort", r"-[A-Za-z]*o|--o|--co", "read"),
    Rule("rg", "--pre|--hostname-bin", "read"),
    Rule("find", _FIND_ACTIONS, "read"),
    Rule(r"sed -n '?\d+,?\d*p'?", "-", "read"),
    Rule("git (?:status|log|diff|show|blame|grep|ls-files|rev-parse|stash list)", "--o[up]|-[a-z]*O", "read"),
    Rule("git branch", f"{_OPERAND}|-[a-z]*u|--(?:set|uns|edit)", "read"),
)

_PYTHONS = ("python", "python3", "py", ".venv/bin/python", "uv run python", "poetry run python")
_RUNNERS = (  # whose further words choose tests
    *(f"{python} -m {runner}" for python in _PYTHONS for runner in ("pytest", "unittest")),
    *(f"{prefix}pytest" for prefix in ("", ".venv/bin/", "uv run ", "poetry run ")),
    *(f"{tool} {verb}" for tool in ("npm", "pnpm", "yarn", "bun") for verb in ("test", "run test")),
    *(f"{tool} test" for tool in ("cargo", "go", "dotnet", "swift")),
    *("npx jest", "npx vitest", "node --test", "ctest", "bundle exec rspec"),
)
_BUILDERS = ("make test", "mvn test", "./mvnw test")  # whose further words are further jobs
_GRADLE = ("gradle test", "./gradlew test")  # the same, but for the names of classes after --tests
USUAL_TESTS = (*_RUNNERS, *_BUILDERS, *_GRADLE, "tox")

_OTHER_PROGRAM = "--?(?:exec|toolexec|script-shell|pastebin|build-and-test|script|config[ =])"
_OTHER_JOB = f"{_OPERAND}|--eval|-[EftW]{_END}"
TESTING = (
    Rule(_one_of(_RUNNERS), f"{_OTHER_PROGRAM}|--?t(?:arget|):"),
    Rule(_one_of(_BUILDERS), _OTHER_JOB),
    Rule(_one_of(_GRADLE), rf"[a-z:][\w:-]*{_END}"),
    # Each of tox's environments is a job of its own. Those named after a Python run the tests.
    Rule("tox", r"""[^-0-9p "'\\;&|>]|p[^y]|[\w.-]*,[^p]|-e[^ p]|-ep[^y]|-[mf]|--e"""),
)

EDITING = (
    Rule("mkdir|touch|rmdir|cp|mv|tee"),
    Rule(f"sed -i (?:''| |) ?'?(?:{_SED_CHANGE})'?", "-"),
    Rule("git add", "-[A-Za-z]*f|--f", "none"),  # --force would add what is ignored, such as a secret
)
# No commit skips the user's hooks.
_AROUND_HOOKS = "-[aeiopqsvz]*n|--no-v"
IN_USERS_CHECKOUT = (
    Rule("git commit", f"{_AROUND_HOOKS}|--am", "none"),
    Rule("git (?:mv|rm)", "-[a-z]*f|--f", "none"),
    Rule("rm", r"-[A-Za-z]*[rR]|--r|[^ ]*\*"),
)
# Baton's own worktree holds nothing of the user's, so there the agent may throw work away. The stash, the
# other branches, the config and the hooks are shared with the user's checkout, and no rule touches them.
IN_WORKTREE = (
    Rule("git commit", _AROUND_HOOKS, "none"),
    Rule("git merge", "--no-v|--autos", "none"),
    Rule(r"git (?:mv|rm|restore|reset|clean|checkout (?:HEAD |)(?:--|\.))", "-[bB]|--orphan", "none"),
    Rule("rm"),
)


def commands_in(line: str) -> list[str]:
    """The commands in a shell's line, roughly, without comments and redirections."""
    bare = re.sub(r"(?m)(?:^|\s)#.*|\d?>+ ?&?[^\s;&|]+", "", line)
    return list(filter(None, map(str.strip, re.findall(r"""(?:'[^']*'|"[^"]*"|[^;&|\n])+""", bare))))


def steps_of(tests: str) -> list[str]:
    """Those of a project's own test command. Where a `cd` may lead is for the policy to say."""
    return [step for step in commands_in(tests) if not step.startswith("cd ")]


def variants_of(step: str) -> list[Rule]:
    """A step whose last word names the tests may also run with other options, or on some files alone.

    `./check.sh --fast` gives `./check.sh`. `./deploy.sh --dry-run` gives nothing: it runs only as written.
    """
    words = step.split()
    while words and words[-1].startswith("-"):
        words.pop()
    is_plain = all(re.fullmatch(r"[\w./:=@+-]+", word) for word in words)
    if not words or not is_plain or not re.search("(?i)test|check|spec|lint", words[-1].rpartition("/")[2]):
        return []
    is_builder = re.search(r"(?:make|mvnw?|just|task)$", words[0])
    return [Rule(literal(" ".join(words)), _OTHER_JOB if is_builder else _NAME)]
