"""Records the golden runs or the stored states again. `tests/run.py --record` runs this."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from released import golden, snapshot
from released.plan_stories import PLANS
from released.stories import GOLDEN, IN_TMUX
from released.user import User
from rigs.tools import REPO


def record(kind, name, user):
    story = {**GOLDEN, **IN_TMUX, **PLANS}[name]
    story.begin(user)
    if kind == "stored":
        commit = subprocess.check_output(["git", "-C", user.skill, "rev-parse", "HEAD"], text=True)
        folder = snapshot.FOLDER / commit[:7]
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.json").write_text(snapshot.take(user), encoding="utf-8")
        return
    story.finish(user)
    facts, texts = golden.observed(story, user)
    (golden.FOLDER / f"{name}.txt").write_text(texts, encoding="utf-8")
    if kind == "golden":
        text = json.dumps(facts, ensure_ascii=False, indent=1) + "\n"
        (golden.FOLDER / f"{name}.json").write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(prog="tests/run.py --record")
    parser.add_argument("kind", choices=("golden", "texts", "stored"), help="texts: briefs and reports alone")
    parser.add_argument("stories", nargs="*", metavar="STORY", help="default: all")
    parser.add_argument("--skill", default=REPO, metavar="DIR", help="the copy of Baton (default: this one)")
    args = parser.parse_args()
    for name in args.stories or [*GOLDEN, *([*IN_TMUX, *PLANS] if args.kind == "stored" else ())]:
        with tempfile.TemporaryDirectory() as folder, User(Path(folder), args.skill) as user:
            record(args.kind, name, user)
        print(f"recorded {name}", flush=True)


if __name__ == "__main__":
    main()
