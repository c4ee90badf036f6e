"""The rules of references/architecture.md that can be read off the source."""

import ast
import graphlib
from functools import cache

import pytest

from rigs.tools import SCRIPTS

PACKAGE = SCRIPTS / "baton"
# From the top down.
LAYERS = ["cli", "playbooks", "driver", "keys", "transports", "report", "core", "openclaw", "clis"]
LAYERS += ["terminal", "policy", "replies", "git", "base"]
TRANSPORTS = {path.stem for path in (PACKAGE / "transports").glob("[a-z]*")}
COUNTS = {"attempt", "failures", "free_retries", "not_before", "rounds", "version"}
STORES = {"run", "settings", "ledger", "store", "handle", "job", "data"}


@cache
def modules():
    paths = {
        ".".join(path.relative_to(SCRIPTS).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")
    }
    return {name.removesuffix(".__init__"): ast.parse(path.read_bytes()) for name, path in paths.items()}


@cache
def nodes(tree):
    return list(ast.walk(tree))


def imports(tree):
    """The modules of Baton that it imports, in a function or for its types too."""
    for node in nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules())
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names if node.module in modules())
            yield from (name if name in modules() else node.module for name in names)


def layer(name):
    return LAYERS.index(name.split(".")[1]) if "." in name else len(LAYERS)


def last_name(node):
    """`run` for `run`, `self._run` and `engine.run`."""
    return getattr(node, "attr", getattr(node, "id", "")).lstrip("_")


def key_read(node):
    """For `X["key"]`, `X.get("key")` and `X.put("key", ...)`: the last name of X, and the key."""
    if isinstance(node, ast.Subscript):
        owner, key = node.value, node.slice
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("get", "put") and node.args:
        owner, key = node.func.value, node.args[0]
    else:
        return None, None
    return (owner, key.value) if isinstance(getattr(key, "value", None), str) else (None, None)


def compares_a_transports_name(node):
    if not isinstance(node, ast.Compare):
        return False
    parts = list(ast.walk(node))
    is_about_via = any("via" in last_name(part) or key_read(part)[1] == "via" for part in parts)
    return is_about_via and any(isinstance(part, ast.Constant) and part.value in TRANSPORTS for part in parts)


def edits_counts(node):
    name = last_name(node.func) if isinstance(node, ast.Call) else ""
    return name in ("replace", "update") and any(keyword.arg in COUNTS for keyword in node.keywords)


def uses_an_untyped_key(node):
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "remember":
        return any(keyword.arg for keyword in node.keywords)
    owner, _ = key_read(node)
    # An event is a line of the log, not state.
    return bool(owner) and last_name(owner) in STORES and ast.unparse(owner) != "event.data"


def breaches(rule, applies):
    trees = {name: tree for name, tree in modules().items() if applies(name)}
    assert trees
    found = ((name, node) for name, tree in trees.items() for node in nodes(tree) if rule(node))
    return [f"{name}:{node.lineno}: {ast.unparse(node)}" for name, node in found]


def test_imports_point_down():
    pairs = ((name, used) for name, tree in modules().items() for used in imports(tree))
    assert [f"{name} imports {used}" for name, used in pairs if layer(used) < layer(name)] == []


def test_imports_make_no_circle():
    graph = {name: set(imports(tree)) - {name} for name, tree in modules().items()}
    assert "baton.core.store.run" in graph["baton.core.step.engine"]
    graphlib.TopologicalSorter(graph).prepare()  # its error lists the circle


def test_only_transports_compare_a_transports_name():
    assert breaches(compares_a_transports_name, lambda name: not name.startswith("baton.transports")) == []


def test_no_playbook_edits_a_tasks_counts():
    assert breaches(edits_counts, lambda name: name.startswith("baton.playbooks")) == []


def test_stored_state_is_reached_by_its_typed_name():
    of_openclaw = (
        "baton.openclaw.access.roster",
        "baton.openclaw.config.validity",
    )  # their settings are openclaw.json's
    assert (
        breaches(uses_an_untyped_key, lambda name: name not in (*of_openclaw, "baton.core.store.migrate"))
        == []
    )


@pytest.mark.parametrize(
    ("rule", "breach", "fine"),
    [
        (compares_a_transports_name, 'spec["via"] == "pane"', '"via" in spec'),
        (compares_a_transports_name, 'spec.get("via") in ("command", other)', 'path != "session"'),
        (compares_a_transports_name, '"command" in self._vias', "via in known"),
        (edits_counts, "task._replace(failures=task.failures - 1)", "outcome._replace(costs_attempt=False)"),
        (uses_an_untyped_key, 'engine.run.get("wake_job")', 'run.tasks.get("a")'),
        (uses_an_untyped_key, 'attempt.handle["pane"]', "task.data.get(key)"),
        (uses_an_untyped_key, "job.remember(pane=pane)", "job.remember(**{key: value})"),
    ],
)
def test_each_rule_tells_a_breach(rule, breach, fine):
    assert [rule(ast.parse(code, mode="eval").body) for code in (breach, fine)] == [True, False]
