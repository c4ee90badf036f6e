"""The plan key `pick`."""

import pytest

from rigs.repos import sh

pytestmark = pytest.mark.heavy

# The judge picks the try under whose heading the word "best" stands.
JUDGE = """echo It is the shortest.
awk '/^## Try/ {try = $3} /^\\+?best/ {found = try} END {print "CHOICE: " found}' judge.briefs"""


def contest(user, works, judge=JUDGE, **fields):
    agents = [user.agent(name, work) for name, work in works.items()]
    return {
        "id": "fix",
        "agent": agents,
        "prompt": "Fix it",
        "pick": {"by": user.agent("judge", judge)},
        **fields,
    }


def test_checks_sort_out_a_blind_judge_picks_and_only_the_winner_is_merged(user):
    works = {"zoe": "echo best >f; echo Zoe made this.", "bob": "echo fair >f", "cyd": "touch broken"}
    task = contest(user, works, check=["test", "-e", "f"])
    run = user.run(task, user.task("next", "cp f g", after=["fix"]), repo="shop", retry_max=1)

    assert (run["state"], run["picks"]) == ("done", {"fix": "fix.zoe"})
    assert sh(user.repo, f"git show {run['branches'][0]['branch']}:g") == "best"
    brief = user.briefs("judge").replace(str(user.folder), "").lower()
    assert "+best" in brief and "+fair" in brief and not any(name in brief for name in (*works, "broken"))
    assert "+best" in user.briefs("next") and "fair" not in user.briefs("next")
    loser = run["tasks"][1]["changes"]["branch"]
    assert sh(user.repo, f"git show {loser}:f") == "fair" and loser in user.report(run)
    assert "It is the shortest." in user.report(run) and "cyd did not pass" in user.report(run)
    assert "2 of 2 tasks done" in user.report(run) and "What they built on" not in user.report(run)


def test_the_only_try_that_passes_needs_no_judge_and_none_fails_the_run(user):
    run = user.run(contest(user, {"zoe": "false", "bob": "true"}), retry_max=1)
    assert (run["state"], run["picks"]) == ("done", {"fix": "fix.bob"}) and not list(
        user.folder.glob("judge.*")
    )
    task = contest(user, {"zoe": "false", "bob": "false"})
    run = user.run(task, user.task("next", "true", after=["fix"]), retry_max=1)
    assert (run["state"], run["picks"], run["tasks"][2]["state"]) == ("failed", {}, "skipped")


def test_one_agent_may_try_several_times_and_a_text_can_win(user):
    task = contest(user, {"zoe": "case $BATON_TASK in *-2) echo best;; *) echo fair;; esac"})
    run = user.run({**task, "agent": ["zoe"] * 3})
    assert run["picks"] == {"fix": "fix.zoe-2"} and run["answer"].startswith("best")


def test_the_user_picks_when_the_judge_does_not(user):
    run = user.run(
        contest(user, {"zoe": "touch one", "bob": "touch two"}, judge="echo Hard to say."), repo="shop"
    )
    assert run["questions"][0]["options"] == ["fix.bob", "fix.zoe"]
    assert user.call("retry", run["run"], "--answer", "neither").returncode == 2
    user.call("retry", run["run"], "--answer", "Bob")
    run = user.finish(run)
    assert run["picks"] == {"fix": "fix.bob"}
    assert sh(user.repo, f"git ls-tree --name-only {run['branches'][0]['branch']}") == "a\ntwo"


def test_an_amended_task_is_picked_anew(user):
    write = "if test $BATON_ATTEMPT = {}; then echo best; else echo fair; fi >$BATON_AGENT"
    run = user.run(contest(user, {"zoe": write.format(1), "bob": write.format(2)}), repo="shop")
    user.call("amend", run["run"], "--task", "fix", "--prompt", "Fix it better")
    run = user.finish(run)
    assert run["picks"] == {"fix": "fix.bob"}
    assert sh(user.repo, f"git ls-tree --name-only {run['branches'][0]['branch']}") == "a\nbob"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"agent": "zoe"}, "2 to 26 tries"),
        ({"pick": True}, "name its judge"),
        ({"choices": ["a", "b"]}, "both"),
    ],
)
def test_a_bad_pick_is_refused(user, fields, words):
    done = user.call("run", user.plan({**contest(user, {"zoe": "true", "bob": "true"}), **fields}))
    assert done.returncode == 2 and words in done.stderr
