"""The demo: a real plan through the real engine, with scripted workers that only read the current folder."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

from baton.base.console import Output, Parser
from baton.base.shell import command
from baton.core.plan.parse import parse_plan
from baton.core.store.folders import create_run, in_installed_skill, outputs
from baton.driver.advice import show
from baton.driver.arguments import add_out
from baton.driver.wiring import Wiring, engine_for


def main(parser: Parser, argv: list[str]) -> Output:
    add_out(parser)
    args = parser.parse_args(argv)
    worker = [sys.executable, "-BI", str(Path(__file__).with_name("demo_worker.py"))]
    fields = {
        "goal": "Survey this folder (demo: the workers are scripts, not models)",
        "agents": {"*": {"via": "command", "argv": worker}},
        "tasks": [
            {"id": "files", "agent": "scripted-counter", "prompt": "Count the files by type."},
            {"id": "largest", "agent": "scripted-scale", "prompt": "Find the largest files."},
            {
                "id": "digest",
                "agent": "scripted-editor",
                "prompt": "Sum up both.",
                "after": ["files", "largest"],
            },
        ],
    }
    plan = parse_plan(fields, Wiring({"cwd": os.getcwd()}))
    out = args.out or (tempfile.mkdtemp(prefix="baton-demo-") if in_installed_skill(outputs(None)) else None)
    engine = engine_for(create_run(out, plan.settings, plan.tasks))
    engine.drive(engine.is_stuck)
    page = engine.run.folder / "report.html"
    advice = f"Next: open {page}, or see the commands with: {command('orchestrate', '--help')}"
    return show(engine.run, engine.hooks, args.json, [advice])
