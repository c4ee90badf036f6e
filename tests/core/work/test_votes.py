"""One task for many agents, and counting their choices."""

import pytest

from baton.replies import verdicts
from baton.report.status import run_object
from rigs.scene import Scene, Talker

VOTE = {"id": "pick", "agent": "*", "choices": ["A", "B"]}


def shown(scene):
    return run_object(scene.run, scene.engine.hooks)


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("CHOICE: A", "A"),
        ("**Choice：** `ｂ`。", "B"),
        ("- CHOICE: B (it is cheaper)", "B"),
        ("CHOICE: A+ [DONE]", "A+"),
        ("CHOICE: 方案一，因为便宜", "方案一"),
        ("CHOICE: A\nCHOICE: a", "A"),
        ("CHOICE: A\nCHOICE: B", ""),
        ("CHOICE: A or B", ""),
        ("CHOICE: A, or else B", ""),
        ("CHOICE: Absolutely not", ""),
        ("I would not write CHOICE: A", ""),
        ("```\nCHOICE: A\n```", ""),
        ("> CHOICE: A", ""),
        ("I choose A.", ""),
    ],
)
def test_only_a_plain_choice_is_read(text, choice):
    assert verdicts.choice(text, ["A", "B", "A+", "方案一"]) == choice


def test_a_tie_and_an_abstention_are_shown_and_passed_on(tmp_path):
    scene = Scene(tmp_path, VOTE, {"id": "then", "after": ["pick"]})
    scene.reply("pick.pm", "CHOICE: A\n[DONE]")
    scene.reply("pick.qa", "B is safer.\n[DONE]")
    scene.reply("pick.qa", "CHOICE: B")
    scene.reply("pick.sec", "CHOICE: neither\n[DONE]")
    assert scene.state("then") == "waiting"
    scene.reply("pick.sec", "Neither of them.\n[DONE]")
    run = shown(scene)
    assert run["tallies"] == {"pick": {"A": ["pm"], "B": ["qa"]}}
    assert (run["ties"], run["abstentions"]) == ({"pick": ["A", "B"]}, {"pick": ["sec"]})
    assert "A: pm; B: qa" in scene.puppet.briefs[-1] and "B is safer." in scene.puppet.briefs[-1]
    scene.reply("then", "[DONE]")
    assert "a tie between A, B · A 1 (pm) · B 1 (qa) · abstained: sec" in scene.report()


@pytest.mark.parametrize(("tries", "votes"), [(1, []), (2, ["pm"])])
def test_a_plain_command_is_asked_only_while_it_has_an_attempt(tmp_path, tries, votes):
    scene = Scene(tmp_path, {**VOTE, "agent": ["pm"]}, puppet=Talker(process=True), retry_max=tries)
    scene.reply("pick.pm", "The first.\n[DONE]")
    if votes:
        scene.reply("pick.pm", "CHOICE: A\n[DONE]")
    assert (scene.run.state, shown(scene)["tallies"]) == ("done", {"pick": {"A": votes, "B": []}})
