"""`ask` on the real coding CLIs, with the lines that the manual shows."""

import re

import pytest

from rigs.cli_model import Bash, Read, Write

pytestmark = pytest.mark.real

EXPORT = "def export(row):\n    return ','.join(row)\n"
QUOTING = "def export(row):\n    return ','.join(f'\"{c}\"' if ',' in c else c for c in row)\n"
BY_CSV = (
    "import csv, io\n\ndef export(row):\n    out = io.StringIO()\n"
    "    csv.writer(out, lineterminator='').writerow(row)\n    return out.getvalue()\n"
)
TEST = "from export import export\n\ndef test_comma():\n    assert export(['a,b', 'c']) == '\"a,b\",c'\n"


def test_two_answer_and_one_sums_up(person, rig):
    def answer(heard):
        if "It shares a port" in heard.text:
            return "Two tests use port 8000 at once. Give each its own.\n[DONE]"
        if heard.cli == "codex":
            return "It depends on the clock.\nFLAG: CI retries hide the failure.\n[DONE]"
        return "It shares a port.\n[DONE]" if heard.tool_result else Read(person.project / "test_export.py")

    person.commit({"test_export.py": TEST})
    rig.model.answer = answer
    done = person.run("baton ask claude,codex 'Why is this test flaky?' --summary claude")
    assert done.returncode == 0
    assert done.stdout == (
        "Two tests use port 8000 at once. Give each its own.\n\n⚠ CI retries hide the failure. (codex)\n"
    )
    brief = rig.model.prompts[-1]
    assert re.search(r"claude .*1 tool call", brief) and re.search(r"codex .*Used no tool", brief)
    assert re.search(r"(?m)^claude .*Read", done.stderr) and "Next:" not in done.stderr
    assert person.git("status --short") == ""


def test_a_piped_diff_reaches_all_three(person, rig):
    def answer(heard):
        if heard.tool_result is None:
            return Read(re.search(r"/\S+/input\.txt", heard.text)[0])
        return f"{heard.cli} {'read' if 'import csv' in heard.tool_result else 'missed'} the diff.\n[DONE]"

    person.commit({"export.py": EXPORT})
    (person.project / "export.py").write_text(BY_CSV)
    rig.model.answer = answer
    done = person.run("git diff | baton ask claude,codex,gemini 'Review this'")
    assert done.returncode == 0
    each = (f"## {cli}\n\n{cli} read the diff.\n" for cli in ("claude", "codex", "gemini"))
    assert done.stdout == "\n".join(each)


def test_two_try_a_fix_and_the_third_picks(person, rig):
    def answer(heard):
        if heard.cli == "gemini":
            label = "B" if "csv.writer" in heard.text.partition("## Try B")[2] else "A"
            return f"It uses the csv module, which also handles quotes.\nCHOICE: {label}\n[DONE]"
        if heard.tool_result is not None:
            return "Fixed the export.\n[DONE]"
        return Write("export.py", BY_CSV if heard.cli == "codex" else QUOTING)

    person.commit({"export.py": EXPORT, "test_export.py": TEST})
    rig.model.answer = answer
    done = person.run(
        "baton ask claude,codex 'Fix the CSV export' --repo . --permissions edits --check 'pytest -q' "
        "--pick gemini"
    )
    assert done.returncode == 0 and "handles quotes" in done.stdout
    assert person.git("status --short") == "" and (person.project / "export.py").read_text() == EXPORT
    assert person.run(re.search(r"git -C [^`\n]+", done.stdout)[0]).returncode == 0
    assert (person.project / "export.py").read_text() == BY_CSV


def test_an_at_sign_in_a_brief_makes_gemini_attach_no_file(person, rig):
    person.commit({"property_list.txt": "Not asked for.\n"})
    rig.model.answer = lambda heard: "Fine.\n[DONE]"
    assert person.run("baton ask gemini 'Is @property right here?'").returncode == 0
    assert "property right here?" in rig.model.prompts[0] and "Not asked" not in str(rig.model.heard[0].body)


def test_each_file_is_a_task(person, rig):
    def answer(heard):
        name = re.search(r"Translate (\S+\.md)", heard.text.partition("Translate docs/*.md")[2])[1]
        return f"Translated {name}.\n[DONE]" if heard.tool_result else Write(person.project / name, "你好\n")

    person.commit({"docs/a.md": "Hello\n", "docs/b.md": "Hello\n"})
    rig.model.answer = answer
    done = person.run("baton ask claude 'Translate {{item}}' --each 'docs/*.md' --permissions edits")
    assert done.returncode == 0
    assert [path.read_text() for path in (person.project / "docs").iterdir()] == ["你好\n"] * 2
    assert "docs/a.md" in done.stdout and "docs/b.md" in done.stdout


def test_by_default_an_agent_changes_nothing_and_nothing_waits_for_an_answer(person, rig):
    person.commit({"export.py": EXPORT})
    rig.model.answer = lambda heard: "I may not.\n[BLOCKED]" if heard.tool_result else Bash("rm export.py")
    done = person.run("baton ask claude 'Tidy up'")
    assert (done.returncode, done.stdout.strip(), person.git("status --short")) == (1, "", "")
    assert "rm export.py" in done.stderr and "baton retry" in done.stderr


@pytest.mark.parametrize(
    ("said", "status"), [("VERDICT: PASS", 0), ("It drops quotes.\nVERDICT: FAIL", 1), ("Hard to say.", 1)]
)
def test_the_exit_status_can_follow_the_verdict(person, rig, said, status):
    rig.model.answer = lambda heard: f"{said}\n[DONE]"
    assert person.run("echo 'a patch' | baton ask codex 'Review this' --verdict").returncode == status


def test_a_cli_that_is_logged_out_is_named_before_any_starts(person, rig):
    done = person.run("env -u ANTHROPIC_API_KEY -u ANTHROPIC_BASE_URL baton ask codex,claude 'Why?'")
    assert done.returncode == 2 and re.search("claude.*log", done.stderr, re.I)
    assert rig.model.heard == [] and not (person.project / "outputs").exists()
