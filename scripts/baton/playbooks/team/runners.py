"""Finding the test command in a spec. It will run in a shell, so only what is plainly a command counts."""

from __future__ import annotations

import re

_SCRIPT = r"(?:test|lint|check|typecheck|e2e)(?:[:_-]\w+)*"
_RUNNER = (
    rf"(?:(?:npm|pnpm|yarn|bun)(?: run)? {_SCRIPT}|make {_SCRIPT}"
    r"|(?:(?:uv|poetry) run |python3?(?:\.\d+)? -m )?pytest|python3?(?:\.\d+)? -m unittest(?: discover)?"
    r"|python3? manage\.py test|(?:npx )?(?:jest|vitest(?: run)?)|node --test|(?:bundle exec )?rspec"
    r"|(?:go|cargo|mvn|gradle|\./gradlew|dotnet|swift|mix|deno|flutter) test)(?![\w-]|\.\w)"
)
_STARTS = re.compile(rf"(?:.*&& *)?(?:\w+=\S* +)*{_RUNNER}", re.ASCII)
# In a sentence, an argument can be told from the next word only if it is a flag or a path.
_IN_PROSE = re.compile(
    rf"(?<![\w/.-]){_RUNNER}(?: (?:--?\w[\w=-]*|\./\.\.\.|[\w.]*/(?:[\w/.-]*[\w/])?))*", re.ASCII
)
_SPAN = re.compile(r"`([^`\n]+)`")
_FORBIDS = re.compile(
    r"\b(?:not|never|don't) (?:run|use)\b|(?:不要|不得|禁止|无需|不用)(?:运行|执行|使用|跑)", re.I
)
_NONE = ("none", "no", "n/a")


def looks_like_command(text: str) -> bool:
    text = text.strip()
    return text.startswith(("```", "./")) or bool(_SPAN.fullmatch(text) or _STARTS.match(text))


def written(section: str) -> str:
    """The command in a section of its own: a code block, else its code spans, else its first paragraph."""
    blocks = re.findall(r"^ *```[\w-]*\n(.*?)^ *```", section, re.M | re.S)
    if blocks:
        lines = blocks[0].replace("\\\n", "").split("\n")
    else:
        paragraph = section.split("\n\n")[0]
        lines = _SPAN.findall(paragraph) or paragraph.split("\n")
    commands = (re.sub(r"^(?:[-*$]|\d+\.) +", "", line.strip()) for line in lines)
    kept = (one if one[:1].isascii() else mentioned(one) for one in commands)  # else it is a sentence
    return _chain([one for one in kept if one and one[0] != "#" and one.lower() not in _NONE])


def mentioned(criteria: str) -> str:
    """The well-known test runners that the success criteria name, as in "`npm test` passes"."""
    commands: list[str] = []
    for line in criteria.split("\n"):
        for index, piece in enumerate([] if _FORBIDS.search(line) else _SPAN.split(line)):
            if index % 2 == 0:
                commands += _IN_PROSE.findall(piece)
            elif _STARTS.match(piece.strip()):
                commands.append(piece.strip())
    return _chain(list(dict.fromkeys(commands)))


def _chain(commands: list[str]) -> str:
    """One command that fails if any of these does."""
    alone = len(commands) == 1
    return " && ".join(one if alone or not re.search(r";|\|\|", one) else f"({one})" for one in commands)
