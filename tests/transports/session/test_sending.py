"""What `start` and `wait` hand to the model, and what they refuse."""

import json
import re

import pytest

from baton.transports import session
from rigs.desk import states
from rigs.stand_in import NEW, OLD, prompt, sends, text_of, tools

SPAWN = {"*": {"via": "session", "spawn": True}}


def test_start_hands_out_every_ready_send_and_one_wait(office):
    run = office.start("pm", "architect", {"agent": "dev", "after": ["pm", "architect"]})
    assert tools(run) == ["sessions_send", "sessions_send", "exec"]
    first = sends(run)[0]
    assert first == {"sessionKey": "agent:pm:main", "message": first["message"], "timeoutSeconds": 0}
    assert text_of(first) == office.brief("pm") != first["message"]
    assert "REPLY_SKIP" in office.brief("pm")
    office.write("pm")
    office.write("architect")
    assert office.command("report")["calls"] == []  # no model is known to read it
    (send,) = sends(office.command("wait"))
    assert str(office.run / "results/pm-1.md") in text_of(send)
    assert not sends(office.wait())


@pytest.mark.parametrize(
    ("release", "search", "form"),
    [
        (NEW, {}, 'tool_call {"id":"sessions_send","args":{"sessionKey":"agent:pm:main"'),
        (NEW, {"toolSearch": False}, 'sessions_send {"sessionKey":"agent:pm:main"'),
        (
            NEW,
            {"toolSearch": True},
            'tool_search_code {"code":"return await openclaw.tools.call(\\"sessions_send',
        ),
        (OLD, {}, 'sessions_send {"sessionKey":"agent:pm:main"'),
    ],
)
def test_plain_output_has_the_form_that_the_release_takes(office, release, search, form):
    office.configure(tools=search)
    assert f"\n{form}" in office.begin("pm", release=release).stdout


def test_an_old_release_is_said_to_be_serial_and_gets_no_skip_token(office):
    assert "2026.4.15 runs sends one at a time" in office.begin("pm", "dev", release=OLD).stdout
    assert "REPLY_SKIP" not in office.brief("pm")


def test_scenario_config_a_forbidden_pair_is_refused_with_the_fix(office):
    office.configure(tools={"agentToAgent": {"enabled": True, "allow": ["main"]}})
    done = office.begin("dev")
    assert (done.returncode, done.stdout, office.run) == (2, "", None)
    assert "tools.agentToAgent.allow" in done.stderr and "Add dev" in done.stderr


def test_scenario_addressing_names_resolve_and_an_unknown_one_costs_nothing(office):
    done = office.begin("architekt")
    assert (done.returncode, office.run) == (2, None) and "'architect'" in done.stderr
    run = office.start("架构师")
    assert (run["tasks"][0]["agent"], sends(run)[0]["sessionKey"]) == ("architect", "agent:architect:main")


def test_a_role_can_be_played_by_a_resident_agent(office):
    run = office.start("reviewer", agents={"reviewer": {"via": "session", "agent": "架构师"}})
    assert sends(run)[0]["sessionKey"] == "agent:architect:main"


def test_a_task_for_the_sender_is_handed_back(office):
    output = office.begin("pm", "dev", flags=["--from", "agent:pm:telegram:group:7"]).stdout
    assert "agent:pm:main" not in output and str(office.run / "results/pm-1.md") in output
    assert "REPLY_SKIP" not in office.brief("pm")
    assert "pm is your own task" in office.wait()["next"]
    office.write("pm")
    assert states(office.wait()) == {"pm": "done", "dev": "running"}
    assert {request["sessionKey"] for request in office.gateway.requests} == {"agent:pm:telegram:group:7"}


def test_a_refused_send_costs_no_attempt(office):
    office.start("pm")
    run = office.command("wait", "--refused", "pm")
    assert (run["state"], run["tasks"][0]["attempt"], run["calls"]) == ("needs_user", 0, [])
    assert ":pm:1]" in text_of(sends(office.command("retry"))[0])


def test_cancel_names_the_agents_that_it_cannot_stop(office):
    office.start("pm")
    office.gateway.show("pm", "running", prompt(office.brief("pm")))
    run = office.command("cancel")
    assert run["state"] == "cancelled" and "could not stop pm" in run["next"]


def test_many_long_tasks_go_out_once_each_in_outputs_under_8_kb(office):
    tasks = [{"agent": f"w{number}", "prompt": "很长的任务。" * 2000} for number in range(30)]
    outputs = [office.begin(*tasks).stdout]
    while "sessions_send" in outputs[-1]:
        outputs.append(office.wait(plain=True))
    assert max(len(output.encode()) for output in outputs) <= 8000
    assert sorted(re.findall(r"agent:(w\d+):main", "".join(outputs))) == sorted(one["agent"] for one in tasks)
    assert str(office.run / "attempts/w0-1/brief.md") in outputs[0]


def test_eight_short_tasks_fit_in_one_output(office):
    output = office.begin(*(f"w{number}" for number in range(8)), goal="评审").stdout
    assert output.count('"sessions_send"') == 8 and len(output.encode()) <= 8000


def test_an_agent_that_cannot_read_the_brief_gets_it_whole(office):
    (send,) = sends(office.start({"agent": "pm", "prompt": "long " * 2000}, retry_max=1))
    assert len(send["message"]) < 500
    office.gateway.show("pm", "done", prompt(send["message"]), "NO_BRIEF [FAILED]")
    assert sends(office.wait())[0]["message"] == office.brief("pm", 2)


@pytest.mark.parametrize(
    ("config", "spec"),
    [
        ({"tools": {"fs": {"workspaceOnly": True}}}, {}),
        ({"tools": {"deny": ["group:fs"]}}, {}),
        (
            {"agents": {"list": [{"id": "main", "default": True}, {"id": "pm", "sandbox": {"mode": "all"}}]}},
            {},
        ),
        ({}, {"files": False}),
    ],
)
def test_an_agent_that_is_known_to_read_no_files_gets_the_brief_whole_at_once(office, config, spec):
    office.configure(**config)
    run = office.start({"agent": "pm", "prompt": "long " * 2000}, agents={"pm": {"via": "session", **spec}})
    assert sends(run)[0]["message"] == office.brief("pm")


@pytest.mark.parametrize(
    ("task", "lang"), [("a", "en"), ("x" * 64, "zh"), ("评" * 64, "zh"), ("api-key", "en")]
)
def test_a_pointer_has_at_most_300_bytes_and_its_path_and_is_found_again(office, task, lang):
    (send,) = sends(office.start({"id": task, "agent": "pm"}, lang=lang))
    path = str(office.run / f"attempts/{task}-1/brief.md")
    assert path in send["message"] and len(send["message"].replace(path, "").encode()) <= 300
    office.gateway.show("pm", "done", prompt(send["message"].replace("key:1]", "key:***")), "Good.\n[DONE]")
    assert office.wait()["state"] == "done"


@pytest.mark.parametrize(
    ("spec", "config", "said"),
    [
        ({}, {"agentToAgent": {"enabled": True, "allow": ["main", "pm"]}}, "Add dev"),
        ({"spawn": True}, {"deny": ["sessions_spawn"]}, "tools.deny"),
    ],
)
def test_the_access_rules_are_read_afresh_before_each_send(office, spec, config, said):
    office.start("pm", {"agent": "dev", "after": ["pm"]}, agents={"dev": {"via": "session", **spec}})

    def meanwhile(handler):  # the waiting process has read the config by now
        office.configure(tools=config)
        office.write("pm")
        handler.reply(404, "text/plain", "")

    office.gateway.fault = meanwhile
    run = office.wait(timeout=60)
    assert (run["state"], sends(run), run["tasks"][1]["attempt"]) == ("needs_user", [], 0)
    assert said in json.dumps(run["questions"])
    office.gateway.fault = None
    office.configure()
    assert len(sends(office.command("retry"))) == 1


def test_the_global_scope_hides_no_worker(office):
    office.configure(session={"scope": "global"})
    office.begin("pm", "dev", flags=["--from", "global"])
    office.gateway.show("main", "running", key="main", agentId="main", updatedAt=2000)
    office.gateway.show("pm", "running", prompt(office.brief("pm")), key="main", agentId="pm")
    office.gateway.show("dev", "failed", prompt(office.brief("dev")), key="main", agentId="dev")
    office.write("pm")
    run = office.wait()
    assert states(run)["pm"] == "running" and "run failed" in text_of(sends(run)[0])


@pytest.mark.parametrize(
    ("rules", "spec", "agent_id"),
    [
        ({}, {}, None),
        ({"requireAgentId": True}, {}, "main"),
        ({"allowAgents": ["Architect"]}, {"agent": "架构师"}, "architect"),
        ({"allowAgents": ["*"], "requireAgentId": True}, {"agent": "pm"}, "pm"),
        ({"allowAgents": ["dev"]}, {}, None),
    ],
)
def test_a_spawn_names_its_agent_where_openclaw_needs_that(office, rules, spec, agent_id):
    office.configure(agents={"defaults": {"subagents": rules}})
    (spawn,) = sends(office.start("pm", agents={"pm": {"via": "session", "spawn": True, **spec}}))
    assert spawn.get("agentId") == agent_id


@pytest.mark.parametrize(
    ("rules", "spec", "said"),
    [
        ({}, {"agent": "pm"}, "allowAgents of agent main (else of agents.defaults) lacks pm"),
        ({"allowAgents": ["dev"], "requireAgentId": True}, {}, "lacks main"),
        ({"allowAgents": ["*"]}, {"agent": "architekt"}, "Did you mean 'architect'?"),
    ],
)
def test_a_spawn_that_openclaw_would_forbid_is_refused(office, rules, spec, said):
    office.configure(agents={"defaults": {"subagents": rules}})
    done = office.begin("x", agents={"x": {"via": "session", "spawn": True, **spec}})
    assert said in done.stderr and office.run is None


def test_sub_agents_need_no_team_and_are_found_by_label(office):
    office.configure(agents={"list": [{"id": "main"}]}, tools={"agentToAgent": {"enabled": False}})
    (spawn,) = sends(office.start("CHAOS", agents=SPAWN))
    assert spawn["expectsCompletionMessage"] is False
    brief = {"role": "user", "content": f"[Subagent Task]\n\n{spawn['task']}"}
    office.gateway.show("agent:main:subagent:1", "done", brief, "Doubts.\n[DONE]", label=spawn["label"])
    assert office.wait()["state"] == "done" and "Doubts." in office.report()


def test_a_sub_agent_holds_its_slot_until_it_has_really_ended(office):
    office.configure(agents={"defaults": {"subagents": {"maxChildrenPerAgent": 2}}})
    first, _ = sends(office.start("a", "b", "c", agents=SPAWN))
    office.gateway.show("agent:main:subagent:1", "running", prompt(first["task"]), label=first["label"])
    office.write("a")
    assert states(office.wait())["c"] == "waiting"
    office.gateway.rows["agent:main:subagent:1"]["status"] = "done"
    assert [":c:1]" in send["task"] for send in sends(office.wait())] == [True]


@pytest.mark.parametrize(
    ("config", "spec", "said"),
    [
        ({"deny": ["sessions_spawn"]}, {"spawn": True}, "tools.deny"),
        ({}, {"spawn": "yes"}, "true or false"),
        ({}, {"model": "big"}, "keeps its own model"),
    ],
)
def test_a_spawn_that_cannot_work_is_refused(office, config, spec, said):
    office.configure(tools=config)
    done = office.begin("pm", agents={"pm": {"via": "session", **spec}}, flags=["--json"])
    assert said in json.loads(done.stdout)["error"] and office.run is None


def test_fresh_sessions_of_one_resident_run_side_by_side_and_cancel_stops_them(office):
    office.configure(agents={"defaults": {"subagents": {"allowAgents": ["pm"]}}})
    tasks = [{"id": name, "agent": "pm"} for name in "ab"]
    spawns = sends(office.start(*tasks, agents={"pm": {"via": "session", "agent": "pm", "spawn": True}}))
    for number, (spawn, status) in enumerate(zip(spawns, ("running", "done"))):
        office.gateway.show(
            f"agent:pm:subagent:{number}", status, prompt(spawn["task"]), label=spawn["label"]
        )
        office.gateway.tasks.append({"taskId": f"task-{number}", "label": spawn["label"], "status": status})
    assert len(spawns) == 2 and office.command("cancel")["state"] == "cancelled"
    run = office.open()
    stop = {"tool": "subagents", "args": {"action": "cancel", "taskId": "task-0"}}
    assert session.build(run.settings, True).stop_calls(run) == [stop]


def test_everyone_is_each_resident_that_the_sender_can_reach(office):
    office.configure(tools={"agentToAgent": {"enabled": True, "allow": ["main", "pm", "dev"]}})
    run = office.start({"id": "ask", "agent": "*"})
    assert [send["sessionKey"] for send in sends(run)] == ["agent:pm:main", "agent:dev:main"]


@pytest.mark.parametrize(
    ("agents", "main", "pm"),
    [
        ({"list": [{"id": "main", "default": True}, {"id": "pm"}]}, "workspace", "workspace-pm"),
        (
            {"ownership": "explicit", "entries": {"main": {}, "pm": {"workspace": "~/pm"}}},
            "workspace-main",
            "home/pm",
        ),
        (
            {"defaults": {"workspace": "~/w"}, "list": [{"id": "main", "default": True}, {"id": "pm"}]},
            "home/w",
            "home/w/pm",
        ),
    ],
)
def test_an_agents_folder_is_its_workspace(office, agents, main, pm):
    office.config.write_text(json.dumps({"agents": agents}))
    transport = session.build({"config": str(office.config), "openclaw_version": NEW}, False)
    assert transport.folder({"agent": "pm"}) == office.folder / pm
    assert transport.folder({"agent": "helper", "spawn": True}) == office.folder / main


@pytest.mark.parametrize(("release", "asked"), [(NEW, True), (OLD, None)])
def test_a_light_sub_agent_is_asked_for_where_the_release_has_them(office, release, asked):
    (spawn,) = sends(office.start("a", agents={"a": {**SPAWN["*"], "light": True}}, release=release))
    assert spawn.get("lightContext") is asked and "agentId" not in spawn


def test_whether_the_sender_may_spawn_is_known_from_the_config(office):
    settings = {"config": str(office.config), "openclaw_version": NEW}
    assert session.build(settings, False).may_spawn()
    office.configure(tools={"deny": ["sessions_spawn"]})
    assert not session.build(settings, False).may_spawn()
