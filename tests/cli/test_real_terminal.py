"""What a person sees and types while a run is at work, read from a real terminal."""

import json
import re

import pytest

from baton.base.text import width
from rigs.cli_model import Bash, Read
from rigs.desk import WORKER, is_alive, task
from rigs.tools import until

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("columns", "request_", "working", "done"),
    [
        (80, "Why is the export slow?", "running", "done"),
        (40, "导出为什么这么慢？请各自查一查原因", "进行中", "已完成"),
    ],
)
def test_the_board_shows_what_each_agent_is_doing(person, rig, columns, request_, working, done):
    def answer(heard):
        if heard.cli == "codex":
            return "No index.\n[DONE]" if heard.tool_result else Bash("ls")
        return rig.held("It reads twice.\n[DONE]") if heard.tool_result else Read(person.project / "导出.py")

    person.commit({"导出.py": "pass\n"})
    rig.model.answer = answer
    person.sit_down(columns)
    person.types(f"clear; baton ask claude,codex '{request_}'; echo status=$?")
    board = until(lambda: re.search(rf"(?s)claude +{working}.*导出\.py.*codex +{done}.*", person.screen()))
    print(board.string)
    lines = board.string.strip().split("\n")
    assert max(width(line.rstrip()) for line in lines) < columns
    assert board.string.count("claude") == 1 and re.search(r"\d+s", board[0])
    rig.gate.set()
    person.sees("status=0")
    print(person.screen())
    assert working not in person.screen() and "It reads twice." in person.screen()


def plan(person, *tasks, **fields):
    fields = {
        "goal": "Ship it",
        "agents": {"*": {"via": "command", "argv": WORKER}},
        "tasks": tasks,
        **fields,
    }
    (person.project / "plan.json").write_text(json.dumps(fields))
    person.rig.env["WORKER_LOG"] = str(person.project / "starts")
    person.sit_down()


def starts(person):
    log = person.project / "starts"
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def test_a_question_is_asked_in_place_while_the_rest_goes_on(person):
    gate = person.project / "gate"
    asks = task("db", {"say": "Which database?\n[BLOCKED]"}, {"say": "Used it.\n[DONE]"})
    slow = task("ui", {"gate": str(gate), "say": "Drawn.\n[DONE]"})
    plan(person, asks, slow, task("docs", after=["ui"], approve=True))
    person.types("cat plan.json | baton run -; echo status=$?")
    person.sees("Type your answer")
    gate.touch()
    until(lambda: len(starts(person)) == 3)
    person.types("Postgres")
    person.sees("result of docs")
    person.types("7")
    person.sees("none of the options")
    person.types("1")
    person.sees("status=0")
    print(person.screen())
    assert "Postgres" in starts(person)[-1]["brief"]
    assert "## db-agent\n\nUsed it.\n" in person.screen()
    assert "give the user" not in person.screen() and "Next:" not in person.screen()


def at_work(person):
    plan(person, task("slow", {"gate": str(person.project / "gate"), "say": "At last.\n[DONE]"}))
    person.types("baton run plan.json; echo status=$?")
    pid = until(lambda: starts(person))[0]["pid"]
    person.sees("running")
    person.presses("C-c")
    person.sees("Stop the agents")
    return pid


def test_ctrl_c_can_stop_the_agents(person):
    pid = at_work(person)
    person.types("s")
    person.sees("status=1")
    print(person.screen())
    assert "baton retry" in person.screen()
    until(lambda: not is_alive(pid))


def test_ctrl_c_can_leave_them_at_work_and_says_how_to_come_back(person):
    pid = at_work(person)
    person.types("l")
    person.sees("status=1")
    assert is_alive(pid)
    person.types(re.search("To come back: (.*)", person.screen())[1] + "; echo back=$?")
    (person.project / "gate").touch()
    person.sees("back=0")
    print(person.screen())
    assert "At last." in person.screen() and len(starts(person)) == 1
