"""The message that an agent gets for one turn."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from baton.base.results import read_result
from baton.base.templates import render
from baton.base.text import clip, fenced, one_line
from baton.base.words import say
from baton.core.hooks import Hooks
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.transport import Job, Transport
from baton.core.work import files, mentions, results
from baton.core.work.secrets import hide, hide_gateway
from baton.core.work.shareable import shareable_files
from baton.core.work.votes import tallies

QUOTED, ALL_QUOTED = 1500, 6000  # bytes of one text, and of all, that are quoted as well as named
IN_PLACE = 200_000  # bytes that are quoted in place of their paths, to spare an agent a permission prompt
TRAVELLING = 256 * 1024  # bytes of other agents' files that are quoted to an agent that cannot read files


def attempt_tag(run: Run, task: Task) -> str:
    return f"[baton:{run.token}:{task.id}:{task.attempt}]"


def question_tag(tag: str) -> str:
    return f"{tag[:-1]}q]"


def compose(job: Job, transport: Transport, hooks: Hooks) -> str:
    """The tag comes first, as histories cut long prompts. No marker comes last, so an echo is not done."""
    if job.task.is_check:
        return ""
    writer, work = _Writer(job, transport, hooks), job.asks_about
    if work:
        parts = writer.question(work)
    else:
        parts = writer.chore() if job.task.owner and not job.task.is_gate else writer.work()
    closing = transport.closing(job.spec) if writer.has_files else "answer-remote"
    text = "\n\n".join(filter(None, [*parts, writer.part(closing, result=job.result_path)])) + "\n"
    if "@" not in text or transport.needs_courier or not transport.is_model(job.spec):
        return text
    is_users = not (job.run.playbook_name or job.task.item or job.task.owner)
    folder = transport.folder(job.spec) if writer.has_files else None
    return mentions.defused(text, folder, job.task.prompt if is_users else "")


def _is_remote(run: Run, task: Task) -> bool:
    return run.spec(task).get("files") is False


def _delivered(run: Run, task: Task) -> Iterator[tuple[str, Path]]:
    """The files of a task's `output` and its artifacts, each with its name."""
    output, top = files.written_output(run, task), run.artifacts_folder(task)
    if output and not output.is_relative_to(top):
        inside = shareable_files(output) if output.is_dir() and not output.is_symlink() else [output]
        yield from ((path.relative_to(output.parent).as_posix(), path) for path in inside)
    yield from ((path.relative_to(top).as_posix(), path) for path in results.all_artifacts(run, task))


class _Writer:
    def __init__(self, job: Job, transport: Transport, hooks: Hooks) -> None:
        self.job, self.run, self.task, self.hooks = job, job.run, job.task, hooks
        self.has_files, self._asks_to_read = transport.reads_files(job.spec), transport.asks_to_read(job)
        self._room = IN_PLACE if self._asks_to_read else ALL_QUOTED
        self._travelling = TRAVELLING

    def part(self, name: str, /, **values: object) -> str:
        return render("task_prompt.md", self.run.lang, name, **values)

    def question(self, work: Job) -> Iterator[str]:
        text = results.kept_text(work).strip()
        yield self.part("question" if text else "question-empty", tag=self.job.tag, task=self.task.id)
        if not self.job.is_question:  # it has no conversation to remember it by
            yield self.part("question-reply", reply=fenced(clip(text, 16_000)))
        yield work.attempt.asked
        yield self.part("question-markers", result=work.result_path if self.has_files else "-")

    def chore(self) -> Iterator[str]:
        """A plan key has written this brief itself."""
        yield f"{self.job.tag} {self.task.prompt}"
        yield self._last_attempt() if self.job.earlier else ""
        yield self.part("markers")

    def work(self) -> Iterator[str]:
        run, task, hooks = self.run, self.task, self.hooks
        judged = run.tasks.get(task.serves)
        prompt = self._review_prompt(judged) if judged else task.prompt
        yield self.part(
            "task", tag=self.job.tag, agent=task.agent, goal=one_line(run.goal, 2000), prompt=prompt
        )
        yield "" if judged else hooks.context(task)
        yield self.part("expect", expect=task.expect) if task.expect else ""
        yield self.part("output", output=task.output) if task.output else ""
        yield self.part("output-too") if task.output and task.review and _is_remote(run, task) else ""
        yield from self._material((judged or task)._replace(after=()) if hooks.hands_on else judged or task)
        for question, answer in task.answers:
            yield self.part("answer", question=fenced(question), answer=answer)
        yield self._last_attempt()
        if not (judged or run.playbook_name):
            yield self.part("findings")
        if task.choices:
            yield self.part("choices", choices=" | ".join(task.choices))
        if self.has_files and not (judged or task.choices or run.playbook_name):
            yield self.part("artifacts", folder=self.job.artifacts)
        yield self.part("verdict") if judged else ""
        yield self.part("markers")

    def _review_prompt(self, judged: Task) -> str:
        values = {"author": judged.agent, "task": fenced(judged.prompt), "result": self._result(judged)}
        changes = [self.part("answer", question=fenced(asked), answer=said) for asked, said in judged.answers]
        parts = [self.part("review", **values), *self._asked_of(judged), *changes, self.task.prompt]
        return "\n\n".join(filter(None, parts))

    def _asked_of(self, judged: Task) -> Iterator[str]:
        """What the author was asked for besides its prompt, and where that work is."""
        run, attempt = self.run, self.run.attempt_of(judged)
        yield self.part("review-expect", expect=judged.expect) if judged.expect else ""
        yield self.part("review-choices", choices=" | ".join(judged.choices)) if judged.choices else ""
        folder = attempt.folder if attempt and self.has_files and not _is_remote(run, judged) else ""
        if folder and folder != self.job.attempt.folder and not run.playbook_name:
            yield self.part("review-folder", folder=folder)
        if judged.output:
            yield self.part(f"review-output-{files.output_state(run, judged)}", output=judged.output)
        if _is_remote(run, judged) or not self.has_files:
            yield self.part("review-unseen")

    def _material(self, task: Task) -> Iterator[str]:
        run = self.run
        inputs = (*run.inputs, *task.inputs)
        if inputs:
            yield self.part("inputs", paths="\n".join(map(self._input, inputs)))
        upstream = [
            run.tasks[name]
            for name in task.after
            if run.tasks[name].state == "done" and not run.tasks[name].set_aside
        ]
        if upstream:
            yield self.part("upstream", paths="\n".join(map(self._result, upstream)))
        for name, tally in tallies({task.id: task for task in upstream}).items():
            votes = "; ".join(
                f"{choice}: {', '.join(agents) or '0'}" for choice, agents in tally.votes.items()
            )
            yield self.part("tally", task=name, votes=votes)

    def _input(self, name: str) -> str:
        path = self.run.folder / name
        file = read_result(path)
        text = "" if file.problem or "\0" in file.text else file.text
        return self._entry(name.removeprefix("inputs/"), path, text)

    def _result(self, task: Task) -> str:
        run = self.run
        entry = self._entry(f"{task.id} ({task.agent})", run.result_of(task), results.whole_result(run, task))
        delivered = self._paths(task) if self.has_files else self._contents(task)
        return "\n".join(filter(None, [entry, *delivered, self.hooks.handed_on(task, self.has_files)]))

    def _paths(self, task: Task) -> Iterator[str]:
        run = self.run
        if results.artifacts(run, task):
            yield f"  {say(run.lang, 'artifacts')}: {run.artifacts_folder(task)}"
        if output := files.written_output(run, task):
            yield f"  {say(run.lang, 'output_there', path=output)}"

    def _contents(self, task: Task) -> Iterator[str]:
        """For an agent that cannot read files: the text files that fit, and the others by name."""
        run, left_out = self.run, []
        for name, path in _delivered(run, task):
            file = read_result(path) if path.stat().st_size <= self._travelling else None
            if file and not file.problem and "\0" not in file.text:
                self._travelling -= path.stat().st_size
                yield self._entry(f"{task.id}/{one_line(name)}", path, hide_gateway(file.text))
            else:
                left_out.append(name)
        if left_out:
            names = fenced(clip("\n".join(left_out), QUOTED))
            yield self.part("left-out", task=task.id, count=len(left_out), names=names)

    def _entry(self, name: str, path: Path, text: str) -> str:
        """A file's line, with its text if that is short and has no secret, or the agent cannot read files."""
        text = text.strip()
        if not self.has_files:
            return f"- {name}:\n{fenced(text)}"
        size = len(text.encode("utf-8", "replace"))
        fits = 0 < size <= (self._room if self._asks_to_read else min(QUOTED, self._room))
        if not fits or hide(self.run, text) != text:  # a brief stays in histories and on screens
            return f"- {name}: {path}"
        self._room -= size
        return f"- {name}:{'' if self._asks_to_read else f' {path}'}\n{fenced(text)}"

    def _last_attempt(self) -> str:
        task, earlier = self.task, self.job.earlier
        if not earlier:
            return self.part("amended") if self.job.number > 1 and not task.serves else ""
        last = earlier[-1]
        if task.serves and last.outcome == "done":
            return self.part("review-again")
        # After a crash or a limit, the reasons for which the work was sent back still hold.
        rejected = [attempt for attempt in earlier if attempt.outcome == "rejected" and attempt.marker]
        parts = []
        if last.agent != self.job.agent and not self.run.playbook_name:
            endings = (f"{one.agent}: {one_line(one.detail or one.outcome, 300)}" for one in earlier[-10:])
            parts.append(self.part("takeover", history=fenced("\n".join(endings))))
        if rejected:
            version = self._result(task._replace(attempt=rejected[-1].number, note=""))
            parts.append(self.part("revise", reasons=fenced(rejected[-1].detail), version=version))
        if last not in rejected:
            before = task._replace(attempt=last.number, note="")
            where = self.run.result_of(before) if self.has_files else f"\n{self._result(before)}"
            key = "resume" if last.outcome == "blocked" else "retry"
            parts.append(self.part(key, failure=fenced(last.detail or last.outcome), earlier=where))
        if (
            self.has_files
            and last.files != self.job.attempt.files
            and results.artifacts(self.run, task._replace(attempt=last.number))
        ):
            parts.append(
                self.part("last-files", last=self.run.folder / last.files, folder=self.job.artifacts)
            )
        return "\n\n".join(parts)
