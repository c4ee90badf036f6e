import re

from baton.base.text import width
from baton.core.store.model import Task
from baton.core.transport import ERROR
from baton.driver.person.board import painting
from rigs.desk import task
from rigs.puppet import Stage


def test_a_piped_watch_prints_each_change_once_in_plain_text(desk):
    run = desk.start(task("a", {"gate": desk.gate(), "say": "[DONE]"}))["run"]
    with desk.spawn("drive", run), desk.spawn(run, "--watch", name="check_status") as watcher:
        first = watcher.stdout.readline()
        desk.open()
        printed = first + watcher.stdout.read()
    assert re.findall(r"^a-agent  a  (\w+)  Attempt 1", printed, re.M) == ["running", "done"]
    assert "\033" not in printed


def test_the_board_fits_the_terminal_and_lines_up_chinese_text(tmp_path):
    tasks = [Task(f"t{number}", name, "Go.") for number, name in enumerate(["产品经理", "qa"] * 20)]
    stage = Stage(tmp_path, *tasks, lang="zh")
    stage.show("t0", ERROR, detail="很长的原因" * 50)
    stage.settle(65)
    for columns in (30, 80):
        lines = [re.sub(r"\033\[\d+m", "", line) for line in painting(stage.run, columns, 12)]
        assert len(lines) < 12 and max(map(width, lines)) < columns
    assert width(lines[2].partition("进行中")[0]) == width(lines[3].partition("进行中")[0])
    assert "第 2 次" in lines[2] and "1m05s" in lines[2]
