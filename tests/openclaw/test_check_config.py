"""check_config.py as people run it."""

import pytest

from rigs.configs import CASES, NEW, OLD, check, save, team
from rigs.tools import script


def run(env, path, *args):
    return script("check_config", "--config", path, "--openclaw-version", NEW, *args, env=env)


@pytest.mark.parametrize(
    ("case", "args", "status", "words"),
    [
        ("02-entries-bare.json", [], 0, "Open: main -> coder, main -> writer"),
        ("43-zh-names-ids-in-allow.json", ["--from", "小遥", "--to", "光光"], 0, "main -> xiaoguang"),
        (
            "34-no-roster.json",
            [],
            1,
            "Only one agent, main, is configured. Add more with `openclaw agents add",
        ),
        ("08-disabled-dormant-allow.json", [], 1, "Blocked: main -> writer"),
        ("61-deny-history-only.json", [], 1, "lacks sessions_list and sessions_history"),
        ("71-sandbox-non-main.json", [], 1, "--from-session"),
        ("02-entries-bare.json", ["--to", "main"], 1, "does that task itself"),
        ("02-entries-bare.json", ["--to", "codr"], 2, "Did you mean 'coder'?"),
        ("44-zh-names-in-allow.json", [], 2, "not display names"),
        ("46-zh-id.json", [], 2, "'小光' as main"),
        ("26-allow-from-to-objects.json", [], 2, "no from/to pairs"),
        ("79-json5-fullwidth-comma.json", [], 2, "line 2, column 45"),
    ],
)
def test_plain_output_is_short_and_ends_with_the_next_step(env, case, args, status, words):
    done = run(env, CASES / case, *args)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (status, "")
    assert words in done.stdout and len(lines) < 15 and lines[-1].startswith("Next: ")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--from", "mian"], "Did you mean 'main'?"),
        (["--from-session", "telegram"], "not a session key"),
        (["--from", "main", "--from-session", "agent:coder:main"], "belongs to coder"),
        (["--openclaw-version", "new"], "not an OpenClaw version"),
        (["--config", "nowhere.json"], "no OpenClaw config at"),
    ],
)
def test_bad_input_gets_one_line(env, args, words):
    done = run(env, CASES / "02-entries-bare.json", *args)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_nothing_is_written_and_no_secret_is_printed(env, tmp_path, flags):
    main = {"tools": {"deny": ["sessions_send"]}, "sandbox": {"docker": {"env": {"KEY": "hush"}}}}
    path = save(tmp_path / "state", team(main=main, gateway={"auth": {"token": "hush"}}))
    before = path.read_bytes()
    done = run(env, path, *flags)
    assert '"deny": []' in done.stdout and "hush" not in done.stdout + done.stderr
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_guessed_release_warns_only_when_it_matters():
    assert check(CASES / "13-allow-empty.json", None)["overall"] == "OK"
    report = check(CASES / "05-enabled-only.json", None)
    assert report["overall"] == "WARN" and f"On {OLD} the answer differs" in report["checks"][0]["detail"]


def test_with_no_default_agent_every_pair_is_checked(tmp_path):
    path = save(tmp_path, {"agents": {"ownership": "explicit", "entries": {"a": {}, "b": {}}}})
    assert [(pair["from"], pair["to"]) for pair in check(path, NEW)["pairs"]] == [("a", "b"), ("b", "a")]
    report = check(path, NEW, "--to", "b")
    assert (report["overall"], len(report["pairs"])) == ("OK", 1)


def test_an_unreadable_config_gives_the_same_fields_as_a_good_one():
    assert check(CASES / "83-include-missing", NEW).keys() == check(CASES / "07-disabled.json", NEW).keys()
