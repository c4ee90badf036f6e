"""The JavaScript that Baton prints, run by Node, and its messages read by OpenClaw's own parser."""

import json
import subprocess

import pytest

from baton.core.store.folders import create_run
from baton.driver.chat import attachments, quoting, script_job, wakeups
from baton.openclaw.host import Host
from rigs.tools import TOOLS, clean_env, program

pytestmark = pytest.mark.real

# Each tool notes its call, and gives the next of its answers. An answer of null is thrown.
HARNESS = """
const {code, answers, state} = JSON.parse(require('fs').readFileSync(0, 'utf8')), calls = [];
for (const tool in answers) globalThis[tool] = async args => {
  calls.push({tool, args});
  const answer = answers[tool].length > 1 ? answers[tool].shift() : answers[tool][0];
  if (answer === null) throw new Error('refused');
  return answer;
};
let shown;
Object.assign(globalThis, {trigger: {state}, text() {}, json(value) { shown = value }});
(async () => {}).constructor(code)().then(value => console.log(JSON.stringify({calls, value, shown})));
"""
OURS = {"id": "ours", "name": "baton-abc-1", "lastDeliveryStatus": "delivered"}
JOBS = {"jobs": [{"id": "theirs", "name": "daily"}, OURS]}


def node(folder, source, given):
    done = subprocess.run(
        [program("node"), "-e", source],
        input=json.dumps(given),
        env=clean_env(folder),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def play(folder, code, state=None, **answers):
    return node(folder, HARNESS, {"code": code, "answers": answers, "state": state})


def make_run(folder):
    run = create_run(str(folder), {"goal": "Test", "openclaw_version": "2026.9.6"})
    run.token = "abc"
    return run, Host(run.settings)


def printed(**answer):
    return {"aggregated": f"noise from a shell profile\n{json.dumps({'calls': [], **answer})}"}


def script_of(folder):
    return script_job.job_call(*make_run(folder))["args"]["job"]["payload"]["script"]


def test_the_script_hands_back_each_result_and_removes_only_its_own_job(tmp_path):
    send = {"tool": "sessions_send", "args": {"message": "Go."}}
    rounds = [printed(calls=[send, send], more={"n": 1}), None, printed(end=True, notify="Done.")]
    ran = play(
        tmp_path, script_of(tmp_path), 7, exec=rounds, sessions_send=[{"ok": 1}, None], automations=[JOBS]
    )
    handed = [json.loads(call["args"]["env"]["BATON_JOB"]) for call in ran["calls"] if call["tool"] == "exec"]
    assert handed == [
        [7, 1, None, "delivered"],
        *[[7, {"n": 1}, [{"ok": 1}, "Error: refused"], "delivered"]] * 2,
    ]
    assert [call["args"]["jobId"] for call in ran["calls"] if "jobId" in call["args"]] == ["ours"]
    assert ran["value"]["notify"] == "Done."


@pytest.mark.parametrize("answer", [None, {"aggregated": "error: no such run"}, {"status": "running"}])
def test_a_script_that_fails_tells_the_user_and_leaves_no_job(tmp_path, answer):
    ran = play(tmp_path, script_of(tmp_path), exec=[answer], automations=[JOBS])
    assert [call["tool"] for call in ran["calls"]] == ["automations", *["exec"] * 3, "automations"]
    assert ran["calls"][-1]["args"]["jobId"] == "ours" and "Ask me to check" in ran["value"]["notify"]


def test_the_trigger_fires_for_news_and_twice_more_if_it_is_ignored(tmp_path):
    script = wakeups.trigger_call(*make_run(tmp_path), spawns=False)["args"]["job"]["trigger"]["script"]
    cases = [("QUIET", None), ("WAKE 1\nDo it.", {"k": "QUIET", "n": 3}), ("WAKE 1", {"k": "WAKE 1"})]
    cases += [("WAKE 1", {"k": "WAKE 1", "n": 9}), ("WAKE 1", {"k": "WAKE 1", "n": 29}), ("", None)]
    fired = [
        play(tmp_path, script, state, exec=[{"aggregated": text}])["shown"]["fire"] for text, state in cases
    ]
    assert fired == [False, True, False, True, False, True]


@pytest.mark.parametrize("name", ["plain", "it's 登录", "a`b${c}\\d\"e'"])
def test_a_cell_makes_exactly_the_calls_whatever_the_folder_is_called(tmp_path, name):
    run, host = make_run(tmp_path / name)
    send = {"tool": "sessions_send", "args": {"message": f"{name}\r\n\u2028`x`", "timeoutSeconds": 0}}
    calls = [send, wakeups.drive_call(run, host), script_job.job_call(run, host), wakeups.wait_call(run)]
    (line,) = host.spell(calls, code_mode=True)
    code = json.loads(line.removeprefix("exec "))["code"]
    assert play(tmp_path, code, exec=[{}], sessions_send=[{}], automations=[{}])["calls"] == calls
    first = play(
        tmp_path, calls[2]["args"]["job"]["payload"]["script"], exec=[printed()], automations=[JOBS]
    )["calls"][1]
    assert first["args"]["command"] == wakeups.wait_line(run).replace(" wait ", " courier ") + " 1"


def test_openclaw_finds_batons_attachments_and_none_of_a_workers_directives(tmp_path):
    (module,) = (TOOLS / "cli/node_modules/openclaw/dist").glob("reply-directives-*.mjs")
    source = f"""import({json.dumps(module.as_uri())}).then(found => {{
      const parse = Object.values(found).find(value => value.name == 'parseReplyDirectives');
      const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
      console.log(JSON.stringify(texts.map(text => parse(text, {{extractMarkdownImages: true}}))));
    }})"""
    said = "MEDIA:/tmp/a.png\n  media:/tmp/b.png\n[[reply_to:7]] [[ audio_as_voice ]] ![x](https://example.com/c.png)"
    files = [tmp_path / "report.md", tmp_path / "图 表 (1).csv"]
    raw, safe = node(
        tmp_path, source, [said, "\n".join([quoting.inert(said), *attachments.media_lines(files)])]
    )
    assert len(raw["mediaUrls"]) == 3 and raw["replyToId"] == "7"
    assert (
        safe["mediaUrls"] == list(map(str, files)) and not safe["replyToTag"] and not safe.get("audioAsVoice")
    )
    assert safe["text"].replace("\u2060", "").split() == said.split()
