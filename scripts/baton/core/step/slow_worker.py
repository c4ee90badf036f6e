"""The process that core/step/slow.py starts: it calls one function and writes down what came of it."""

import json
import sys
from importlib import import_module
from pathlib import Path


def main() -> None:
    from baton.base.errors import BatonError
    from baton.base.files import write_text

    request = json.load(sys.stdin)
    try:
        result = {"value": getattr(import_module(request["module"]), request["function"])(*request["args"])}
    except (BatonError, OSError) as error:
        result = {"error": str(error)}
    write_text(Path(request["result"]), json.dumps(result))


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[3])
    main()
