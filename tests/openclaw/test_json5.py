import json
import math
import random

import pytest

from baton.base.errors import BatonError
from baton.openclaw.config.json5 import MAX_DEPTH, MAX_VALUES, Json5Error, parse
from rigs.configs import third_party


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "\ufeff{a: 1, 'a': 2, /* b: 3 */ $_名: [+.5, 5., -0xFf, 1e2,],} // end",
            {"a": 2, "$_名": [0.5, 5, -255, 100]},
        ),
        ("{\\u0061b\\u03a3: 'it\\'s // \\\r\nhere\\x21\\q\\0'}", {"abΣ": "it's // here!q\0"}),
        ('["\\ud83d\\udca1", "\\ud83d", -Infinity, null]', ["💡", "\ud83d", -math.inf, None]),
        ("9" * 5000, math.inf),
    ],
    ids=["objects", "escapes", "surrogates", "long number"],
)
def test_values(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    "text",
    ["", "// only", "[,]", "{a}", "{1: 2}", "01", "0x", "'a\nb'", "'\\1'", "'\\u12'", "[1] 2", "1 /*", "１"],
)
def test_not_json5(text):
    with pytest.raises(Json5Error):
        parse(text)


def test_an_error_gives_the_place_and_not_the_text():
    with pytest.raises(Json5Error) as caught:
        parse("{\n token: 'hunter2'，\n}")
    assert str(caught.value) == "unexpected '，' at line 2, column 18 (use ASCII punctuation)"


def test_limits():
    assert parse("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    with pytest.raises(BatonError, match="nested more than"):
        parse("[{a:" * 100_000)
    with pytest.raises(BatonError, match="values"):
        parse("[" + "0," * MAX_VALUES + "]")


def test_the_json5_project_s_suite():
    files = [path for path in third_party("json5-tests").glob("*/*") if path.suffix != ".errorSpec"]
    assert len(files) > 100
    for path in files:
        text = path.read_bytes().decode("utf-8")
        if path.suffix in (".js", ".txt"):
            with pytest.raises(Json5Error):
                parse(text)
        elif path.suffix == ".json":
            assert parse(text) == json.loads(text), path
        else:
            parse(text)


def random_value(rng, depth=0):
    text = "".join(rng.choices("a小💡'\"\\/*\n\u2028\0,]", k=rng.randrange(6)))
    if depth > 3 or rng.random() < 0.4:
        return rng.choice([text, None, True, False, rng.randrange(-999, 999), rng.uniform(-1, 1) * 1e30])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if rng.random() < 0.5 else {f"{text}{index}": item for index, item in enumerate(items)}


def test_fuzz_written_values_come_back():
    rng = random.Random(5)
    for _ in range(1500):
        value = random_value(rng)
        gaps = rng.choices(["", " ", "/* ',] */", '// "\n', "\r\n", "\u00a0"], k=2)
        text = json.dumps(value, ensure_ascii=rng.random() < 0.5, separators=(f"{gaps[0]},", f":{gaps[1]}"))
        assert parse(text) == value, text


def test_fuzz_damaged_text_is_refused_cleanly_or_agrees_with_json():
    rng, agreed, refused = random.Random(6), 0, 0
    for _ in range(4000):
        chars = list(json.dumps(random_value(rng)))
        at = rng.randrange(len(chars))
        chars[at : at + rng.randrange(3)] = rng.choices("{}[],:'\"\\/*ux0.e-\n 名", k=rng.randrange(3))
        text = "".join(chars)
        try:
            value = json.loads(text, parse_int=lambda digits: (int if len(digits) < 20 else float)(digits))
        except ValueError:
            try:
                parse(text)
            except Json5Error:
                refused += 1
        else:
            assert parse(text) == value, text
            agreed += 1
    assert agreed > 500 and refused > 500
