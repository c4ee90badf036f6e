"""Bad plans are refused before anything is sent; plans as people save them are not."""

import json

import pytest

from playbooks.quick import call
from rigs.desk import WORKER, states, task

BAD = [
    ([task("a"), task("A")], {}, "duplicate task id 'A'"),
    ([task("../a")], {}, "not a plain name"),
    ([task("a\\b")], {}, "such as 'a-b'"),
    ([task("a", after=["b"]), task("b", after=["a"])], {}, "cycle: a -> b -> a"),
    ([task("design"), task("b", after=["desing"])], {}, "Did you mean 'design'?"),
    ([task("a", aftr=[])], {}, "Did you mean 'after'?"),
    ([task("a", timeout="1h")], {}, "number of seconds"),
    ([task("a", timeout=float("nan"))], {}, "number of seconds"),
    ([task("a", prompt=" ")], {}, 'needs "prompt"'),
    ([{"agent": "a", "message": "p"}], {}, "Baton calls that 'prompt'"),
    ([task("a", check="pytest -q")], {}, "as a list"),
    ([task("a", check=["pytest -q"])], {}, "each word as an item"),
    ([task("a", review={"rounds": 2})], {}, 'needs "by"'),
    ([task("a", choices=["A", "a"])], {}, "2 to 50 different"),
    ([task("a", agent=[])], {}, "must be a name"),
    ([task("a", inputs=["gone.md"])], {}, "not a file"),
    ([task("a", after=["last:b"])], {}, "no earlier run has a task 'b'"),
    ([task("a", agent=["x"]), task("a.x")], {}, "duplicate task id 'a.x'"),
    ([task("a")], {"budget": {"usd": 0}}, "above 0"),
    ([task("a", prompt="{{topik}}")], {"vars": {"topic": "x"}}, "Did you mean 'topic'?"),
    ([task("a")], {"agents": {"*": None}}, 'needs an object with "via"'),
    ([], {}, 'needs "tasks"'),
    ([task("a")], {"retry_mx": 2}, "Did you mean 'retry_max'?"),
    ([task("a")], {"retry_max": True}, "whole number"),
    ([task("a")], {"tier": 3}, "needs no team"),
    ([task("a")], {"agents": {"*": {"via": "comand"}}}, "Did you mean 'command'?"),
    ([task("a")], {"agents": {"*": {"via": "command", "argw": []}}}, "Did you mean 'argv'?"),
    ([task("a")], {"agents": {"*": {"via": "command", "argv": "claude -p"}}}, "as a list"),
    ([task("a")], {"agents": {"*": {"via": "command", "argv": ["no-such-program"]}}}, "not found"),
    ([task("a", agent="lnt")], {"agents": {"lint": {"via": "command", "argv": WORKER}}}, "mean 'lint'?"),
]


def assert_refused(desk, done, message):
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert not (desk.folder / "outputs").exists()


@pytest.mark.parametrize(("tasks", "fields", "message"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_plan_is_refused_with_the_cause(desk, tasks, fields, message):
    assert_refused(desk, call(["start", desk.plan(*tasks, **fields)], desk.env, desk.folder), message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "must be a JSON object"),
        ('{"goal": "a", "goal": "b"}', "appears twice"),
        ('{"goal": "\\ud800"}', "not UTF-8"),
    ],
)
def test_bad_json_is_refused(desk, text, message):
    assert_refused(desk, desk.plain("start", "-", stdin=text), message)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_scenario_encoding_of_plans_and_of_a_gbk_console(desk, encoding):
    path = desk.plan(task("a", {"say": "小光 🎯\r\n[DONE]\r\n"}, agent="小光"), goal="评审 🎯")
    text = json.dumps(json.loads(path.read_bytes()), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    desk.env["PYTHONIOENCODING"] = "gbk"
    run = desk.json("run", path)
    assert (run["goal"], run["tasks"][0]["agent"], run["state"]) == ("评审 🎯", "小光", "done")
    with desk.spawn("report") as process:
        assert "小光 🎯" in process.stdout.buffer.read().decode("utf-8")
    with open(run["report"], encoding="utf-8") as report:
        assert "小光 🎯" in report.read()


def test_keys_and_references_may_be_in_any_letter_case(desk):
    second = {"ID": "b", "Agent": "LINT", "Prompt": task("b")["prompt"], "After": "A"}
    run = desk.run(task("a", agent="lint"), second, agents={"Lint": {"Via": "Command", "Argv": WORKER}})
    assert states(run) == {"a": "done", "b": "done"}
    assert [start["agent"] for start in desk.starts()] == ["Lint", "Lint"]


@pytest.mark.heavy
@pytest.mark.parametrize("fields", [{"tier": 2}, {"tier": 2, "auto": True}, {"chosen_by": "model"}])
def test_nothing_is_sent_without_consent(desk, fields):
    run = desk.run(task("a"), **fields)
    assert desk.json("wait")["state"] == run["state"] == "needs_user"
    assert desk.plain("retry", run["run"], "consent").returncode == 2
    assert desk.starts() == []
    assert desk.json("run", run["run"], "--confirmed")["state"] == "done"


def test_auto_skips_showing_the_split(desk):
    assert desk.run(task("a"), chosen_by="model", auto=True)["state"] == "done"
    desk.env["BATON_AUTO"] = "1"
    assert desk.run(task("a"), chosen_by="model")["state"] == "done"
