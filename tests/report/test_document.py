"""report.docx: what it says, how LibreOffice shows it, and saving it where the user wants it."""

import re
import struct
import subprocess
import zipfile
import zlib
from xml.etree import ElementTree

import pytest

from baton.core.store.model import Task
from baton.core.transport import ENDED, ERROR
from baton.core.work import answer
from baton.report import sharing
from baton.report.write import write_report
from rigs.desk import report, task
from rigs.puppet import Stage

ARCHITECT_ZH = """不能发。

## 问题
| 级别 | 问题 | 建议 |
|---|---|---|
| P0 | 迁移脚本 0042 把金额从分改成元并删除旧列，外币账目会丢两位精度，影响约 3.1 万用户 | 先改脚本 |
| P2 | 邀请码没有限流 | 下个版本加 |

![压测]({folder}/load.png)

数据见 {folder}/load.csv
```sql
ALTER TABLE t
  DROP cents;
```
FLAG: 迁移脚本 0042 不可回滚"""
ARCHITECT_EN = """Do not ship.

## Issues
| Level | Issue | Advice |
|---|---|---|
| P0 | Migration 0042 turns cents into dollars and drops the old column, for 31,000 users | Fix it first |
| P2 | No rate limit | Next release |

![Load]({folder}/load.png)

See {folder}/load.csv
FLAG: migration 0042 cannot be rolled back"""
TEXTS = {
    "zh": {
        "goal": "2.3 发版评审：产品、架构、测试各自从自己的角度评审一下这个版本，告诉我明天能不能发",
        "names": {"pm": "产品经理", "architect": "架构师", "qa": "测试"},
        "answer": "**明天不能发**：迁移脚本 0042 不可回滚 [F1]。改完约需 1 天。",
        "pm": "改掉价格后可以发。\n\n# 评审\n1. 邀请流程顺畅\n   - 走查了 14 项\n2. 更新说明还没写",
        "architect": ARCHITECT_ZH,
        "qa": "连接被对方关闭。",
    },
    "en": {
        "goal": "Review release 2.3",
        "names": {"pm": "Product", "architect": "Architecture", "qa": "Testing"},
        "answer": "**Do not ship tomorrow**: migration 0042 cannot be rolled back [F1]. The fix takes a day.",
        "pm": "Ship once the price is right.\n\n# Review\n1. Invitations work\n   - 14 seen\n2. No notes yet",
        "architect": ARCHITECT_EN,
        "qa": "The connection was closed.",
    },
}


def png(width, height):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    rows = zlib.compress((b"\0" + bytes(x * 255 // width for x in range(width))) * height)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [head, b"IDAT" + rows, b"IEND"]))


def review(folder, lang):
    texts = TEXTS[lang]
    settings = {"goal": texts["goal"], "lang": lang, "retry_max": 1, "display_names": texts["names"]}
    stage = Stage(folder, *texts["names"], **settings)
    run = stage.run
    files = run.artifacts_folder(run.tasks["architect"])
    (files / "load.png").write_bytes(png(1200, 300))
    (files / "broken.png").write_bytes(b"\x89PNG")
    (files / "load.csv").write_text("qps,ms\n800,120\n")
    for name in ("pm", "architect"):
        stage.show(name, ENDED, reply=texts[name].format(folder=files) + "\n[DONE]")
    stage.show("qa", ERROR, detail=texts["qa"], exit_status=1)
    with run.change():
        answer.Summed(run).text, answer.Summed(run).basis = texts["answer"], answer.basis(run)
        write_report(run, stage.engine.hooks)
    return run


def paragraphs(path):
    with zipfile.ZipFile(path) as archive:
        document = ElementTree.fromstring(archive.read("word/document.xml"))
    return ["".join(paragraph.itertext()) for paragraph in document.iterfind(".//{*}p")]


def test_the_answer_comes_first_and_no_layout_names_a_folder_of_the_server(tmp_path):
    run = review(tmp_path, "zh")
    lines = paragraphs(run.folder / "report.docx")
    assert lines[0] == "2.3 发版评审" and lines[3] == "结论"
    assert lines[4] == "明天不能发：迁移脚本 0042 不可回滚（架构师）。改完约需 1 天。"
    assert {"产品经理", "架构师", "数据见 load.csv", "⚠ 迁移脚本 0042 不可回滚"} <= set(lines)
    assert any(line.startswith("测试：") and "连接" in line for line in lines)
    assert not re.search("architect|tokens|FLAG", "".join(lines))
    for text in (
        "".join(lines),
        *((run.folder / name).read_text("utf-8") for name in ("report.md", "report.html")),
    ):
        assert str(tmp_path) not in text
    assert sharing.document_path(run).name == "2.3 发版评审.docx"
    assert sharing.document_path(run).read_bytes() == (run.folder / "report.docx").read_bytes()


def test_a_batch_is_one_table_and_only_longer_results_follow_it(tmp_path):
    stage = Stage(tmp_path, *(Task(f"s{n}", f"agent{n}", f"Inspect store {n}") for n in range(8)))
    for number in range(8):
        more = {2: "\nFLAG: the phone is dead", 5: "\n\nThree reviews are new."}.get(number, "")
        stage.show(f"s{number}", ENDED, reply=f"Store {number} is open.{more}\n[DONE]")
    text = stage.run.report_path.read_text("utf-8").partition("## Attempts")[0]
    assert "| Inspect store 2 | agent2 | Store 2 is open.<br>⚠ the phone is dead |" in text
    assert re.findall("(?m)^### (.*)", text) == ["agent5"] and "Three reviews are new." in text


@pytest.mark.parametrize(
    ("goal", "name"),
    [
        ("对比 A/B 两个方案？", "对比 A B 两个方案"),
        ("../../etc/passwd", "etc passwd"),
        ("CON", "report"),
        ("🚀", "report"),
        (
            "Compare the three leading bookkeeping apps in Indonesia by price",
            "Compare the three leading bookkeeping apps in Indonesia by",
        ),
        ("调" * 100, "调" * 30),
    ],
)
def test_the_document_is_named_by_the_goals_words(tmp_path, goal, name):
    assert sharing.document_path(Stage(tmp_path, "a", goal=goal).run).name == f"{name}.docx"


def test_saving_overwrites_nothing_and_repeats_nothing(tmp_path):
    run, folder = review(tmp_path / "runs", "en"), tmp_path / "shared"
    folder.mkdir()
    (folder / "load.csv").write_text("the user's own")
    names = ["Review release 2.3.docx", "broken.png", "load (2).csv", "load.png"]
    assert [path.name for path in sharing.save(run, folder)] == names
    assert [path.name for path in sharing.save(run, folder)] == names
    (folder / names[0]).write_text("edited by the user")
    assert sharing.save(run, folder)[0].name == "Review release 2.3 (2).docx"
    assert (folder / "load.csv").read_text() == "the user's own"
    assert (folder / names[0]).read_text() == "edited by the user"


@pytest.mark.heavy
def test_save_to_and_report_to_fill_the_folder_that_the_user_names(desk):
    (desk.folder / "a file").touch()
    refused = desk.plain("run", desk.plan(task("a"), save_to="a file/below"))
    assert refused.returncode == 2 and "is not a folder" in refused.stderr and not desk.starts()
    done = desk.plain("run", desk.plan(task("a"), save_to="周报/12 月"))
    assert str(desk.folder / "周报" / "12 月" / "Test.docx") in done.stdout
    assert "again" in desk.plain("report", "--to", "again").stdout
    saved = [path for name in ("周报/12 月", "again") for path in (desk.folder / name).iterdir()]
    assert [path.name for path in saved] == ["Test.docx"] * 2
    assert saved[0].read_bytes() == saved[1].read_bytes() and "result of a" in paragraphs(saved[0])


@pytest.mark.real
@pytest.mark.parametrize(
    ("lang", "row"), [("zh", "P2 +邀请码没有限流 +下个版本加"), ("en", "P2 +No rate limit +Next release")]
)
def test_libreoffice_shows_the_headings_lists_table_and_picture(tmp_path, env, lang, row):
    def call(*argv):
        return subprocess.check_output(argv, cwd=tmp_path, env=env, encoding="utf-8", timeout=300)

    call("soffice", "--headless", "--convert-to", "pdf", review(tmp_path, lang).folder / "report.docx")
    text = call("pdftotext", "-layout", "report.pdf", "-")
    assert re.search(row, text) and re.search(r"1\. +\S.*\n+ +– +\S.*\n+ *2\. ", text)
    assert "**" not in text and "|" not in text and "#" not in text
    assert re.findall(r"image +(\d+) +(\d+)", call("pdfimages", "-list", "report.pdf")) == [("1200", "300")]


@pytest.mark.heavy
def test_every_item_has_a_row_also_if_it_failed_or_was_built_on(desk):
    work = 'test "$BATON_ITEM" != 西溪 && echo "$BATON_ITEM 正常。" && echo [DONE]'
    shops = {"id": "shops", "agent": "ops", "each": ["湖滨", "西溪"], "prompt": "巡检 {{item}}"}
    plan = {"agents": {"*": {"via": "command", "argv": ["sh", "-c", work]}}, "goal": "巡检", "retry_max": 1}
    run = desk.run(shops, {"agent": "pm", "prompt": "汇总", "after": ["shops"], "needs": "any"}, **plan)
    assert "| 湖滨 | ops | 湖滨 正常。 |\n| 西溪 | ops | 失败 |" in report(run)
