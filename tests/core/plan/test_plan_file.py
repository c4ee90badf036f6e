import json

import pytest

from baton.base.errors import BatonError
from baton.core.plan.read import read_json
from rigs.scene import Scene

PLAN = {
    "goal": "登录 // #1 /* x */ ,]",
    "tasks": [{"prompt": 'Plan A:\nread "it"\n```sh\nls\n```', "output": "D:\\temp"}],
}
TEXT = json.dumps(PLAN, indent=1, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "plan.json").write_bytes(text.encode(encoding))
        return read_json(tmp_path / "plan.json", "plan")

    return read


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"```json\n{TEXT}\n```\n",
        f'Here is the "plan:\n\n~~~\n{TEXT}\n~~~\nShall I run it?',
        f"\ufeff```json\n{TEXT}\n```".replace("\n", "\r\n"),
        f"```json\n{TEXT}\n```".replace("\\n", "\n"),
        TEXT.replace("\\n", "\n"),
        f"// it's the \"plan\n# 计划\n{TEXT} /* the\nend */",
        TEXT.replace("\n ]", ", // last\n ],"),
    ],
)
def test_a_plan_is_read_as_models_and_people_write_it(read, text):
    assert read(text) == PLAN


def test_what_powershell_redirects_is_read(read):
    assert read(TEXT, "utf-16") == PLAN


def test_an_output_whose_backslashes_json_has_eaten_is_refused(read, tmp_path):
    with pytest.raises(BatonError, match="forward slashes"):
        Scene(tmp_path, read(r'{"id": "a", "output": "D:\temp\new\report.md"}'))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\ufeff \n// later\n", "is empty"),
        ("```json\n```", "is empty"),
        ("```\n{}\n```\nor\n```\n{}\n```", "more than one code fence"),
        ("My plan:\n{}", "Remove the text around"),
        ('```json\n/* a\nb */\n{"a" 1}\n```', "line 4 column 6"),
        ('{"a": 1，"b": 2}', "It has ，"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ("[" * 17 + "]" * 17, "nests deeper"),
        (r'{"cwd": "C:\Users\me"}', "forward slashes"),
        (r'{"cwd": "D:\users"}', "forward slashes"),
        (r'{"cwd": "D:\temp\", "via": "command"}', "forward slashes"),
    ],
)
def test_a_bad_file_gets_its_cause(read, text, cause):
    with pytest.raises(BatonError, match=cause):
        read(text)
