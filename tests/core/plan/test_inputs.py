"""Which files a plan brings with it: its input folders, and what earlier runs made."""

import pytest

from baton import git
from baton.base.errors import BatonError
from baton.core.plan.inputs import Inputs
from baton.core.work import results
from rigs.scene import Scene


def make(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def day(out, ending, files=(), **fields):
    scene = Scene(out, "digest", retry_max=1, **fields)
    make(scene.engine.job("digest").artifacts, dict(files))
    if ending:
        scene.reply("digest", ending)
    return scene


def brought(out, own_ids=()):
    inputs = Inputs("en", out)
    names = inputs.earlier("last:digest", own_ids)
    return {name: inputs.files[name].read_text() for name in names}, inputs.notes


@pytest.mark.parametrize("is_repository", [True, False])
def test_ignored_files_travel_only_when_named(tmp_path, is_repository):
    make(
        tmp_path,
        {"app/.gitignore": "*.env\nbuild/\n", "app/main.py": "", "app/prod.env": "", "app/build/a.js": ""},
    )
    if is_repository:
        git.run(tmp_path, "init", "-q")
    named = [str(tmp_path / name) for name in ("app", "app/build", "app/prod.env")]
    assert Inputs("en").named(named) == ["inputs/app/main.py", "inputs/build/a.js", "inputs/prod.env"]


def test_the_rules_of_the_repository_around_a_folder_count(tmp_path):
    make(tmp_path, {".gitignore": "*.env\n", "app/main.py": "", "app/conf/生产.env": ""})
    git.run(tmp_path, "init", "-q")
    assert Inputs("en").named([str(tmp_path / "app")]) == ["inputs/app/main.py"]


def test_two_folders_of_one_name_stay_apart(tmp_path):
    make(tmp_path, {"v1/docs/a.md": "", "v2/docs/a.md": "", "v2/docs/b.md": ""})
    kept = Inputs("en").named([str(tmp_path / "v1/docs"), str(tmp_path / "v2/docs")])
    assert kept == ["inputs/docs/a.md", "inputs/docs-2/a.md", "inputs/docs-2/b.md"]


def test_earlier_artifacts_all_come_in_their_folders_without_the_private_ones(tmp_path):
    pages = {f"{folder}/{number}.html": "page" for folder in ("en", "zh") for number in range(110)}
    scene = day(tmp_path, "Made.\n[DONE]", {**pages, ".env": "", ".gitignore": "*.key", "a.key": ""})
    assert set(brought(scene.run.folder.parent)[0]) == {
        "inputs/digest.md",
        *(f"inputs/{name}" for name in pages),
    }
    assert {path.suffix for path in results.artifacts(scene.run, scene.run.tasks["digest"])} == {".html"}


def test_last_passes_over_a_day_that_failed_and_says_so(tmp_path):
    monday, tuesday = day(tmp_path, "Monday.\n[DONE]").run, day(tmp_path, "No network.\n[FAILED]").run
    files, [note] = brought(monday.folder.parent)
    assert files == {"inputs/digest.md": "Monday.\n[DONE]"}
    assert monday.folder.name in note and tuesday.folder.name in note


def test_a_plan_that_builds_on_its_own_last_run_starts_without_one(tmp_path):
    out = day(tmp_path, "No network.\n[FAILED]").run.folder.parent
    assert brought(out, {"digest"}) == (
        {},
        ["No earlier run has a result for digest, so this run starts without one."],
    )
    with pytest.raises(BatonError, match="is failed, so it has no result"):
        brought(out)


def test_an_older_result_does_not_stand_in_for_one_that_is_being_made(tmp_path):
    day(tmp_path, "Monday.\n[DONE]")
    with pytest.raises(BatonError, match="is running, so it has no result"):
        brought(day(tmp_path, "").run.folder.parent)
