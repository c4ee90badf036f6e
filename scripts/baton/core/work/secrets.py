"""Masking secrets in all that Baton shows: reports, statuses, notices and messages to a chat.

A secret is the value of a variable that a worker has, from its `env` or by inheritance, if the variable's
name or the value's form says so. Stored results stay as they were written, since other agents work from them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from baton.base import environment
from baton.base.patterns import pattern
from baton.base.text import GAP
from baton.core.store.run import Run

MASK = "***"
SHORTEST = 6  # a shorter value would be found in ordinary words
_UNMISTAKABLE = 12  # a shorter one may be part of a longer name by chance

# These match whole words of a name, so that GIT_AUTHOR_NAME and MAX_TOKENS are no secrets.
_SECRET_NAME = pattern(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|PRIVATE)_?KEYS?|_PWD)(?![A-Z])"
)
_MAYBE_SECRET_NAME = pattern(r"(?<![A-Z])(?:KEY|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK)(?![A-Z])")
_ABOUT_A_SECRET = pattern(
    r"_(?:FILE|PATH|DIR|SOCK|NAME|USER|EMAIL|TYPE|MODE|METHOD|HEADER|HOST|ENDPOINT|LIMIT|TTL|MS|SHA|COMMIT|ID)$"
    r"|(?<!WEBHOOK)_UR[LI]$|^GIT_CONFIG_KEY"
)
_KEY_FORM = pattern(r"(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|hf_|eyJ)[\w.-]{16,}")
_RANDOM = pattern(r"(?=[\w+=-]{24,}$).*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}", re.I)
_URL_PASSWORD = pattern(r"://[^/:@\s]*:([^/@\s]+)@")
_NUMBER_OR_WORD = pattern(r"[\d.,]{1,15}|[A-Z]?[a-z]{1,15}|[A-Z]{1,15}")
_WORDS = pattern(r"[A-Za-z]{1,15}(?:[ _.,-][A-Za-z]{1,15})*")
_NAMED_AS_SECRET = r"(?i:key|token|secret|pass\w{0,6}|pwd|密码|密钥|口令)[\"']? ?(?:[:=：是为]|is) ?[\"'`]?"


class _Secrets(NamedTuple):
    distinct: list[str]  # masked wherever they stand; the longest first
    ordinary: list[str]  # such as the password "postgres": masked only where a text gives them as a secret


_cached: tuple[object, _Secrets] = (None, _Secrets([], []))


def hide(run: Run, text: str) -> str:
    """The text as the user may be shown it."""
    return _hidden(text, _secrets_of(run)) if text else text


def hide_inherited(text: str) -> str:
    """Like `hide`, for a run whose ledger cannot say what its agents were given."""
    return _hidden(text, _with_inherited([]))


def _hidden(text: str, secrets: _Secrets) -> str:
    text = masked(text, secrets.distinct)
    for word in filter(text.__contains__, secrets.ordinary):
        given = rf"({_NAMED_AS_SECRET}|://[^/:@\s]{{0,99}}:){re.escape(word)}(?![A-Za-z0-9])"
        text = re.sub(given, rf"\1{MASK}", text)
    return text


def hide_gateway(text: str) -> str:
    """The text without the gateway's secrets, which are kept from other agents too."""
    return masked(text, (secret for secret in environment.gateway_secrets() if _is_distinct(secret)))


def within(run: Run, text: str) -> list[str]:
    """The secrets that `hide` would mask wherever they stand in the text."""
    return [value for value in _secrets_of(run).distinct if value in text and masked(text, [value]) != text]


def remember(run: Run, text: str, variables: Mapping[str, str] | None = None) -> None:
    """Store the inherited secrets that a result holds: a command in another shell would not know them.

    `variables` are those of a worker that inherited from another process, as a pane does from tmux.
    """
    its_own = filter(_is_distinct, _in(variables or {}, is_given=False))
    printed = [value for value in (*_secrets_of(run).distinct, *its_own) if value in text]
    if not set(printed) <= set(run.printed_secrets):
        run.printed_secrets = sorted({*run.printed_secrets, *printed})


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _UNMISTAKABLE:
            text = text.replace(secret, MASK)
        elif secret in text:
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", MASK, text, flags=re.ASCII)
        if GAP in text:  # the text was shortened, perhaps in the middle of the secret
            for size in range(len(secret) - 1, SHORTEST - 1, -1):
                text = text.replace(secret[:size] + GAP, MASK + GAP).replace(GAP + secret[-size:], GAP + MASK)
    return text


def _secrets_of(run: Run) -> _Secrets:
    """A report masks thousands of lines, so the list is worked out again only when the run has grown."""
    global _cached
    state = (run.folder, len(run.agents), len(run.tasks), len(run.printed_secrets))
    if _cached[0] != state:
        specs = (*run.agents.values(), *(task.options for task in run.tasks.values()))
        given = (value for spec in specs for value in _in(spec.get("env", {}), is_given=True))
        _cached = state, _with_inherited([*run.printed_secrets, *given])
    return _cached[1]


def _with_inherited(known: Iterable[str]) -> _Secrets:
    found = {*known, *environment.gateway_secrets(), *_in(os.environ, is_given=False)}
    values = sorted((value for value in found if len(value) >= SHORTEST), key=len, reverse=True)
    distinct = list(filter(_is_distinct, values))
    return _Secrets(distinct, [value for value in values if value not in distinct])


def _is_distinct(secret: str) -> bool:
    return len(secret) >= SHORTEST and not _NUMBER_OR_WORD.fullmatch(secret)


def _in(variables: Mapping[str, str], is_given: bool) -> Iterator[str]:
    """The secrets among variables. Any random value in a plan's `env` is one, but a shell has many ids."""
    for name, value in variables.items():
        name, value = name.upper(), value.strip()
        yield from _URL_PASSWORD.findall(value)
        if _ABOUT_A_SECRET.search(name) or (os.path.isabs(value) and os.path.exists(value)):
            continue
        is_random = _KEY_FORM.fullmatch(value) or (is_given and _RANDOM.match(value))
        is_phrase = _WORDS.fullmatch(value) and _is_distinct(value)  # as in SORT_KEY=created_at
        if is_random or _SECRET_NAME.search(name) or (_MAYBE_SECRET_NAME.search(name) and not is_phrase):
            yield value
