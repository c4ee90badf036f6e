"""What `prune` leaves."""

import subprocess

from baton.core.control import answers
from baton.core.playbook import Playbook
from baton.core.step import slow
from baton.core.store import archive
from rigs.scene import Scene, Talker
from rigs.tools import until


def cancelled(folder):
    scene = Scene(folder, "a", puppet=Talker(process=True))
    scene.do(answers.cancel)
    return scene


def test_a_run_with_the_only_copy_of_some_work_is_spared(tmp_path):
    class Keeper(Playbook):
        def keeps(self):
            return "work.py is in no commit."

    folder = cancelled(tmp_path).run.folder
    assert archive.prune([folder], 0, Keeper, False) == ([], {folder: "work.py is in no commit."})
    assert archive.prune([folder], 0, Playbook, False) == ([folder], {})
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_is_still_saving_its_work_is_spared(tmp_path):
    run, saved = cancelled(tmp_path / "runs").run, tmp_path / "saved"
    saving = ["sh", "-c", 'until [ -e "$0" ]; do sleep 0.02; done', str(saved)]
    slow.call(run, "save", subprocess.call, saving)
    try:
        removed, spared = archive.prune([run.folder], 0, Playbook, False)
    finally:
        saved.touch()
    assert not removed and "still putting its work away" in spared[run.folder]
    until(lambda: not slow.running(run))
    assert archive.prune([run.folder], 0, Playbook, False) == ([run.folder], {})


def test_a_run_that_comes_back_to_life_meanwhile_is_left(tmp_path):
    scene = cancelled(tmp_path)

    def revive(run):
        scene.do(answers.retry)
        return Playbook(run)

    assert archive.prune([scene.run.folder], 0, revive, False) == ([], {})
    scene.reply("a", "[DONE]")
    assert scene.run.state == "done"
