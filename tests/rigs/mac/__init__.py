"""A model of macOS on Linux: what Baton would see there. No real Mac is involved.

sitecustomize.py changes each Python that starts with `on_mac(env)`, and programs.py plays Apple's programs.
"""

from pathlib import Path


def on_mac(env):
    return {**env, "PYTHONPATH": str(Path(__file__).parent)}


def keeping_awake(env):
    """The pid of each `caffeinate` that was started with this environment."""
    log = Path(env["HOME"], "caffeinate.log")
    return log.read_text().split() if log.exists() else []
