"""The manual names all that a user can give Baton or get from it, and nothing that Baton lacks."""

import argparse
import ast
import re
import shlex
from functools import cache
from importlib import import_module
from typing import get_args
from unittest import mock

import pytest

from baton.base.console import Parser
from baton.cli.orchestrate import COMMANDS
from baton.core.key import key_names
from baton.core.plan import parse
from baton.core.store.model import QuestionKind
from baton.driver.chat.channels import CHANNELS
from baton.driver.chat.routes import Route
from baton.driver.wiring import playbook_names
from rigs.manual import PAGES, blocks, spans, text_of
from rigs.tools import REPO

PLAYBOOKS = ("project", "team", "room")
VERBS = {name: import_module(f"baton.playbooks.{name}.commands").COMMANDS for name in PLAYBOOKS}
SCRIPTS = ("check_config", "check_status", "detect_done", "tmux_send")


class Parsed(BaseException):
    """Ends a command once it has read its arguments, before it acts."""


def parser_after(script, *words):
    """Raises BatonError if the command does not take these words."""

    def stopping(method):
        def read(parser, argv):
            if "--help" not in words:
                getattr(argparse.ArgumentParser, method)(parser, argv)
            raise Parsed(parser)

        return read

    methods = {name: stopping(name) for name in ("parse_args", "parse_intermixed_args")}
    with mock.patch.multiple(Parser, **methods), pytest.raises(Parsed) as stopped:
        import_module(f"baton.cli.{script}").main(list(words))
    return stopped.value.args[0]


@cache
def real_flags():
    commands = [[name] for name in (*COMMANDS, *playbook_names()) if name not in PLAYBOOKS]
    commands += [[name, verb] for name in PLAYBOOKS for verb in VERBS[name]]
    parsers = [parser_after("orchestrate", *words, "--help") for words in commands]
    parsers += [parser_after(script, "--help") for script in SCRIPTS]
    return {flag for parser in parsers for flag in re.findall(r"(?<![\w-])--[a-z-]+", parser.format_help())}


def words_in(*pages):
    code = (text for page in pages for text in (*spans(page), *blocks(page, "sh")))
    return {word for text in code for word in re.findall(r"[\w-]+", text)}


def lines_of_baton(page):
    """Each as its script and its words. In running text, RUN or a flag tells a command from a mention."""
    lines = [line for block in blocks(page, "sh") for line in block.split("\n")]
    lines += [span for span in spans(page) if span.startswith("baton ")]
    lines += [f"baton {span}" for span in spans(page) if re.match(rf"({'|'.join(COMMANDS)}) (RUN|--)", span)]
    for line in lines:
        if found := re.search(r"(?:^|\| )(?:baton|python3 \S*scripts/(\w+)\.py) (?!--version)(.*)", line):
            yield found[1] or "orchestrate", shlex.split(found[2].replace("LEVEL", "edits"), comments=True)


@pytest.mark.parametrize("page", [page for page in (*PAGES, "CHANGELOG.md") if any(lines_of_baton(page))])
def test_each_command_line_is_one_that_baton_takes(page):
    for script, words in lines_of_baton(page):
        parser_after(script, *words)


def test_the_lines_with_ask_are_those_that_run_on_the_real_clis():
    tree = ast.parse(text_of("tests/cli/test_real_ask.py"))
    tested = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    shown = [*blocks("README.md", "sh"), blocks("references/terminal.md", "sh")[0]]
    assert {line for block in shown for line in block.split("\n") if "baton ask" in line} - tested == set()


def test_every_flag_is_in_the_manual():
    by_layer = r"--(orchestrator|pm|engineer)-(cli|model)"  # team.md gives the pattern, and three of the six
    assert {flag for flag in real_flags() - words_in(*PAGES) if not re.fullmatch(by_layer, flag)} == set()


def test_every_flag_that_stands_alone_in_the_manual_is_real():
    pages = set(PAGES) - {"references/development.md"}  # whose flags are those of tests/run.py
    named = {span.split()[0] for page in pages for span in spans(page) if span.startswith("--")}
    assert named - real_flags() - {"--", "--version"} == {"--global", "--params", "--no-verify"}  # of others


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands", [*COMMANDS, *playbook_names(), *get_args(QuestionKind)]),
        ("plans", [*parse._PLAN_KEYS, *parse._TASK_KEYS, *key_names()]),
        ("chat", get_args(Route)),
        *VERBS.items(),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_names_all_that_it_is_about(page, names):
    assert set(names) - words_in(f"references/{page}.md") == set()


def test_every_field_of_a_run_is_in_the_manual(office):
    run = office.start({"agent": "pm", "each": ["a"]})
    assert {*run, *run["tasks"][0], *run["usage"]} - words_in("references/commands.md") == set()


def test_the_channels_have_the_lengths_that_the_code_has():
    lengths = re.findall(r"(?m)^\| \w+ \| ([\d,]+) \|", text_of("references/channels.md"))
    assert sorted(lengths) == sorted(f"{channel.chars:,}" for name, channel in CHANNELS.items() if name)


def test_architecture_has_every_package():
    packages = {f"{path.parent.name}/" for path in REPO.glob("scripts/baton/*/__init__.py")}
    assert packages - set(spans("references/architecture.md")) == set()


def test_the_paths_in_architecture_are_there():
    paths = (span for span in spans("references/architecture.md") if re.fullmatch(r"[a-z_]+/[a-z_/.]*", span))
    missing = {path for path in paths if not any(REPO.glob(f"**/{path.rstrip('/')}"))}
    assert missing == {"keys/deadline.py", "clis/acme/acp.py"}  # the examples


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_a_readme_leads_to_every_page(readme):
    assert [page for page in PAGES[1:] if f"({page})" not in text_of(readme)] == []


def test_links_to_a_heading_lead_there():
    for page in (*PAGES, "README.zh-CN.md"):
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", text_of(page)):
            text = text_of((REPO / page).parent / target if target else page)
            headings = (re.sub(r"[^\w -]", "", line).lower() for line in re.findall(r"(?m)^#+ (.*)", text))
            assert anchor in [heading.replace(" ", "-") for heading in headings], f"{page}: {target}#{anchor}"
