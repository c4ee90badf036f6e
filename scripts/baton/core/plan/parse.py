"""Reading a plan, and refusing a bad one before anything is sent."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from baton.base.errors import BatonError
from baton.base.text import language
from baton.core.key import Key, find_key, key_names
from baton.core.plan import outputs
from baton.core.plan.agents import names_in, parse_agents
from baton.core.plan.fields import Fields
from baton.core.plan.inputs import Inputs
from baton.core.plan.reading import Reading
from baton.core.store.model import MAX_PARALLEL, RETRY_MAX, REVIEW_ROUNDS, TIMEOUT, Task
from baton.core.store.run import MAX_TASKS, Run, agent_spec, check_id, plain_id
from baton.core.store.settings import Settings
from baton.core.transport import Transports
from baton.core.work import checks

_ADDITION_KEYS = ("goal", "tasks", "agents", "inputs", "vars", "tier", "chosen_by", "auto")
_PLAN_KEYS = (*_ADDITION_KEYS, "lang", "retry_max", "max_parallel", "budget", "notify")
_TASK_KEYS = (
    *("id", "agent", "prompt", "after", "timeout", "expect", "output", "title"),
    *("inputs", "choices", "check", "review", "approve"),
)


class Plan(NamedTuple):
    settings: dict[str, Any]
    tasks: list[Task]
    tier: int
    agent_names: Sequence[str]  # all that it names
    shown_first: bool  # the model chose the agents, and the user has not set auto
    files: Mapping[str, Path] = {}  # to copy into the run, by their names there

    @property
    def needs_consent(self) -> bool:
        return self.tier == 2 or (self.shown_first and os.environ.get("BATON_AUTO") != "1")


def parse_plan(
    value: Any,
    transports: Transports,
    retry_max: int = RETRY_MAX,
    out: str | Path | None = None,
    conversation: str = "",
) -> Plan:
    """`out` is the folder of the earlier runs that it may build on."""
    fields = _fields(value, _PLAN_KEYS, "the plan")
    goal = fields.text("goal")
    lang = fields.choice("lang", ("en", "zh"), language(goal))
    inputs = Inputs(lang, out, conversation=conversation)
    agents = parse_agents(fields.given.get("agents", {}), transports)
    settings: dict[str, Any] = {
        "goal": goal,
        "conversation": conversation,
        "lang": lang,
        "retry_max": fields.whole("retry_max", 1, 100, retry_max),
        "max_parallel": fields.whole("max_parallel", 1, 256, MAX_PARALLEL),
        "budget": _budget(fields.given.get("budget", {})),
        "notify": _program(fields, "notify"),
        "plan_inputs": inputs.named(fields.texts("inputs", "paths")),
        "agents": agents,
    }
    return _with_tasks(fields, Reading(settings, agents, transports, inputs, None))


def parse_addition(value: Any, transports: Transports, run: Run) -> Plan:
    """More tasks for a run. Their `after` may name its tasks, and the plan's `inputs` are for them alone."""
    fields = _fields({"tasks": value} if isinstance(value, list) else value, _ADDITION_KEYS, "the addition")
    agents = dict(run.agents)
    # So that a new "*" does not change who they are.
    for name in (*names_in(run.tasks.values()), *run.named_agents):
        agents.setdefault(name, agent_spec(run.agents, name))
    for name, spec in parse_agents(fields.given.get("agents", {}), transports).items():
        if agents.setdefault(name, spec) != spec:
            raise BatonError(
                f"this run already reaches {name!r} another way. Give the new agent its own name."
            )
    inputs = Inputs(run.lang, run.folder.parent, run)
    shared = inputs.named(fields.texts("inputs", "paths"))
    settings: dict[str, Any] = {
        "agents": agents,
        "plan_inputs": run.inputs,
        "lang": run.lang,
        "goal": run.goal,
    }
    Settings(settings).given, Settings(settings).named_agents = run.given, run.named_agents
    return _with_tasks(fields, Reading(settings, agents, transports, inputs, run), shared)


def parse_agent(
    name: str, transports: Transports, run: Run, tasks: Sequence[Task]
) -> tuple[str, dict[str, Any]]:
    """For `retry --agent`: the canonical name, and the settings that the run needs to reach that agent."""
    settings: dict[str, Any] = {"plan_inputs": run.inputs}
    reading = Reading(settings, dict(run.agents), transports, Inputs(run.lang, run.folder.parent, run), run)
    agent, stored = reading.agent(name), Settings(settings)
    stored.agents, stored.named_agents = reading.agents, list(dict.fromkeys([*run.named_agents, agent]))
    for task in tasks:
        reading.check_inputs(task, agent)
    return agent, settings


def _fields(value: Any, own: Sequence[str], where: str, on_task: bool = False) -> Fields:
    """Only the modules of the keys that are there get imported, to learn where each may stand."""
    fields = Fields(value, (*own, *key_names()), where)
    for key in _keys(fields.given):
        if not (key.on_task if on_task else key.on_plan):
            place = "the plan, beside its goal" if on_task else "a task"
            raise BatonError(f"{where} cannot have the key {key.name!r}. It belongs on {place}.")
    return fields


def _keys(names: Iterable[str]) -> list[type[Key]]:
    return sorted((find_key(name) for name in names if name in key_names()), key=lambda key: key.order)


def _with_tasks(fields: Fields, reading: Reading, shared_inputs: Sequence[str] = ()) -> Plan:
    tier, settings = fields.whole("tier", 1, 3, 1), Settings(reading.settings)
    if tier == 3:
        raise BatonError("tier 3 means the request needs no team. Answer it yourself, without Baton.")
    is_auto, chosen_by = fields.flag("auto"), fields.choice("chosen_by", ("user", "model"), "user")
    values = {**settings.given, **{key.name: key.read(fields, reading) for key in _keys(fields.given)}}
    defaults = {key.name: values[key.name] for key in _keys(values) if key.on_task and values[key.name]}
    tasks = _TaskReader(reading, defaults, shared_inputs).read(fields.given.get("tasks"))
    used = {**{name: None for task in tasks for name in task.given}, **values}
    for key in _keys(used):
        key.check(tasks, reading)
    outputs.check_apart(tasks, reading)
    if reading.run:  # an addition's default is for its own tasks alone
        used.update({name: reading.run.given.get(name) for name in defaults})
    for task in tasks:
        if task.check and not checks.sees_the_work(task.check, reading.spec(task.agent), Path.cwd()):
            raise BatonError(
                f"{task.agent} works on another machine, so the check of {task.id!r} would test files "
                'that it never touches. Run the check there, as in ["ssh", "HOST", "cd app && make test"], '
                "or use a review."
            )
        for agent in names_in([task]):
            reading.check_inputs(task, agent)
    agents = list(dict.fromkeys(reading.canonical.values()))
    settings.given, settings.named_agents = used, list(dict.fromkeys([*settings.named_agents, *agents]))
    if reading.inputs.notes:
        earlier = reading.run.input_notes if reading.run else ()
        settings.input_notes = list(dict.fromkeys([*earlier, *reading.inputs.notes]))
    return Plan(
        reading.settings, tasks, tier, agents, chosen_by == "model" and not is_auto, reading.inputs.files
    )


def _budget(value: Any) -> dict[str, float]:
    fields = Fields(value, ("tokens", "usd"), "the budget")
    return {unit: fields.number(unit, 1e15, 0, "a number above 0") for unit in fields.given}


def _program(fields: Fields, key: str) -> list[str]:
    """A program given by its path may be one that an agent has yet to write."""
    argv = fields.argv(key)
    if argv and not os.path.dirname(argv[0]) and not shutil.which(argv[0]):
        split = (
            " Give each word as an item of its own." if " " in argv[0] else " Install it or give its path."
        )
        raise BatonError(f"{key} in {fields.where} runs {argv[0][:200]!r}, which was not found.{split}")
    return argv


class _TaskReader:
    def __init__(self, reading: Reading, defaults: Mapping[str, Any], shared_inputs: Sequence[str]) -> None:
        self.reading, self.defaults, self.shared_inputs = reading, defaults, shared_inputs

    def read(self, value: Any) -> list[Task]:
        if not isinstance(value, list) or not value:
            raise BatonError('the plan needs "tasks": a list of objects with id, agent and prompt.')
        _check_count(len(value))
        drafts = [self._draft(item, number) for number, item in enumerate(value, 1)]
        tasks: list[Task] = []
        for draft, agents in drafts:
            tasks += self._expanded(draft, agents)
            _check_count(len(tasks))
        own_ids = {name.casefold() for task in tasks for name in (task.id, task.group) if name}
        tasks = [self._with_needs(task, own_ids) for task in tasks]
        try:
            TopologicalSorter({task.id: task.after for task in tasks}).prepare()
        except CycleError as error:
            path = " -> ".join(error.args[1][:20])
            raise BatonError(
                f"the tasks form a cycle: {path}. Remove one of those `after` entries."
            ) from None
        return tasks

    def _draft(self, value: Any, number: int) -> tuple[Task, str | list[str]]:
        fields = _fields(value, _TASK_KEYS, f"task {number}", on_task=True)
        task_id = fields.text("id", f"task-{number + len(self.reading.existing)}")
        check_id(task_id)
        fields.where = f"the task {task_id!r}"
        is_list = isinstance(fields.given.get("agent"), list)
        agents = fields.texts("agent", "names") if is_list else fields.text("agent")
        if not agents or any(len(name) > 100 or not name.isprintable() for name in fields.texts("agent", "")):
            raise BatonError(f"agent in {fields.where} must be a name of one line and up to 100 characters.")
        task = Task(
            task_id,
            "",
            fields.text("prompt"),
            fields.texts("after", "task ids"),
            fields.number("timeout", 30 * 86400, TIMEOUT, "a number of seconds, above 0 and up to 30 days"),
            fields.text("expect", ""),
            fields.path("output"),
            fields.text("title", ""),
            inputs=[*self.shared_inputs, *self.reading.inputs.named(fields.texts("inputs", "paths"))],
            choices=_choices(fields),
            check=_program(fields, "check"),
            review=_review(fields, self.reading),
            approve=fields.flag("approve"),
            given={
                **self.defaults,
                **{key.name: key.read(fields, self.reading) for key in _keys(fields.given)},
            },
        )
        return task, agents

    def _expanded(self, draft: Task, agents: str | list[str]) -> list[Task]:
        """The tasks that one entry of the plan stands for."""
        tasks = self._for_each_agent(draft, agents)
        for key in _keys(draft.given):
            tasks = key.expand(tasks, self.reading)
        ids = [task.id for task in tasks]
        if draft.id not in ids:
            self.reading.claim(draft.id, ids)
        for task_id in ids:
            check_id(task_id)
            self.reading.claim(task_id, [task_id])
        return outputs.one_each(tasks, self.reading)

    def _for_each_agent(self, task: Task, agents: str | list[str]) -> list[Task]:
        resolve = self.reading.agent
        if agents in ("*", ["*"]):
            agents = self._everyone()
        if isinstance(agents, str):
            return [task._replace(agent=resolve(agents))]
        members = {agent: f"{task.id}.{plain_id(agent)}" for agent in map(resolve, agents)}
        return [task._replace(id=member, agent=agent, group=task.id) for agent, member in members.items()]

    def _everyone(self) -> str | list[str]:
        residents = self.reading.transport("*").residents()
        if not residents and "*" not in self.reading.agents:
            raise BatonError(
                '"*" is every resident agent that you can reach, and there is none. Name the agents.'
            )
        return list(residents) or "*"  # the one agent that the plan itself calls "*"

    def _with_needs(self, task: Task, own_ids: set[str]) -> Task:
        needs, inputs = [], list(task.inputs)
        for name in task.after:
            if ":" in name:
                inputs += self.reading.inputs.earlier(name, own_ids)
            else:
                needs += self.reading.ids(name, f"the task {task.id!r} comes after")
        for needed in filter(None, map(self.reading.existing.get, needs)):
            if needed.dropped and not needed.group:
                raise BatonError(
                    f"the task {task.id!r} comes after {needed.id}, which was dropped. Retry it first."
                )
        return task._replace(after=list(dict.fromkeys(needs)), inputs=list(dict.fromkeys(inputs)))


def _check_count(count: int) -> None:
    if count > MAX_TASKS:
        raise BatonError(f"the plan has {count:,} tasks, over the limit of {MAX_TASKS:,}. Split it.")


def _choices(fields: Fields) -> list[str]:
    if isinstance(fields.given.get("choices"), list):  # numbers are fair choices too
        fields.given["choices"] = [
            str(item) if type(item) is int else item for item in fields.given["choices"]
        ]
    choices = fields.texts("choices", 'short texts, such as ["A", "B"]')
    is_plain = all(len(choice) <= 100 and choice.isprintable() for choice in choices)
    is_distinct = len({choice.casefold() for choice in choices}) == len(choices)
    if "choices" in fields.given and not (is_plain and is_distinct and 2 <= len(choices) <= 50):
        raise BatonError(f"choices in {fields.where} needs 2 to 50 different texts, each one short line.")
    return choices


def _review(task: Fields, reading: Reading) -> dict[str, Any]:
    value = task.given.get("review")
    if value is None:
        return {}
    keys = ("by", "prompt", "rounds")
    fields = Fields({"by": value} if isinstance(value, str) else value, keys, f"the review of {task.where}")
    rounds = fields.whole("rounds", 1, 20, REVIEW_ROUNDS)
    return {"by": reading.agent(fields.text("by")), "prompt": fields.text("prompt", ""), "rounds": rounds}
