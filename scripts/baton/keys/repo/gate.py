"""The program that works a task's gate. The engine runs it as a check, with the task in its variables."""

import os
import sys
from pathlib import Path


def main() -> int:
    from baton.base.bytecode import keep_in_cache

    keep_in_cache()
    from baton.keys.repo.hand_in import hand_in

    handed = hand_in(os.environ["BATON_RUN"], os.environ["BATON_TASK"])
    sys.stdout.buffer.write(handed.reason.encode(errors="replace"))
    return 0 if handed.result in ("passed", "joined") else 1


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path[0] = str(Path(__file__).parents[3])
    sys.exit(main())
