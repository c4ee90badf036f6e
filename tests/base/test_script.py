"""A user's command runs as written, and fails if any of its commands does."""

import subprocess

import pytest

from baton.base.process import script


@pytest.mark.parametrize(
    ("text", "status", "printed"),
    [
        ("true    # install\nexit 3   # the tests", 3, ""),
        ("false && true\necho after", 1, ""),
        ("# it's a comment\ncd /\nA=1\n\necho $PWD$A\n# the end", 0, "/1\n"),
        ("echo a \\\n  b &&\n  echo c\nfalse || echo d", 0, "a b\nc\nd\n"),
        ("for n in 1 2\ndo\n  echo $n\ndone\nif false; then\n  exit 1\nfi", 0, "1\n2\n"),
        ("cat <<END\none\nfi\nEND\necho 'a\n# b'", 0, "one\nfi\na\n# b\n"),
    ],
)
def test_each_command_runs_in_turn_until_one_fails(text, status, printed):
    done = subprocess.run(script.argv(text), capture_output=True, text=True)
    assert (script.problem(text), done.returncode, done.stdout) == ("", status, printed)


def test_what_the_shell_cannot_run_is_named():
    assert "syntax error" in script.problem("npm test (must pass)").lower()
    assert "remark" in script.problem("npm test（必须通过）")
    assert not script.problem("pytest -k '导出（CSV）'  # 说明（略）")
    assert "200 lines" in script.problem("true\n" * 300)
    assert script.missing_program("# first\nno-such-runner -q") == "no-such-runner"
    assert not script.missing_program("cd api && no-such-runner") and not script.missing_program("./later.sh")
