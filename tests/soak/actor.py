"""A real worker for the soak: a plain program or, if it is given Claude Code's flags, a headless CLI.

Its agent's name ends in its habit, which it has on its first attempt. It appends what it really did to the
file $TRUTH.
"""

import json
import os
import sys
import time

IS_HEADLESS = "--output-format" in sys.argv
TASK, IS_FIRST = os.environ["BATON_TASK"], os.environ["BATON_ATTEMPT"] == "1"
said = []


def note(**facts):
    with open(os.environ["TRUTH"], "a", encoding="utf-8") as truth:
        truth.write(json.dumps({"task": TASK, **facts}) + "\n")


def session():
    return sys.argv[sys.argv.index("--resume" if "--resume" in sys.argv else "--session-id") + 1]


def totals():
    """Claude Code reports those of the whole conversation."""
    with open(os.environ["TRUTH"], encoding="utf-8") as truth:
        calls = truth.read().count(session())
    return {"model": {"inputTokens": 9 * calls, "outputTokens": 3 * calls}}


def event(**fields):
    print(json.dumps({**fields, "session_id": session()}), flush=True)


def say(text):
    said.append(text)
    if IS_HEADLESS:
        usage = {"input_tokens": 9, "output_tokens": 3}
        message = {"id": os.urandom(4).hex(), "content": [{"type": "text", "text": text}], "usage": usage}
        event(type="assistant", message=message, parent_tool_use_id=None)
        note(tokens=12, session=session())
    else:
        print(text, flush=True)


def end(error=""):
    if IS_HEADLESS:
        event(
            type="result",
            subtype="success",
            is_error=bool(error),
            result=error or said[-1],
            modelUsage=totals(),
        )
    else:
        sys.stderr.write(error)
    sys.exit(bool(error))


def review(brief):
    """The first version is passed only on a condition, and so must be revised."""
    if "version 1" in brief and "version 2" not in brief:
        say(f"{os.environ['CONDITIONAL']}\n[DONE]")
    elif "version 2" in brief:
        say("It no longer fails.\nVERDICT: PASS\n[DONE]")
    else:
        say("VERDICT: FAIL\n[DONE]")


def main():
    sys.stdout.reconfigure(encoding="utf-8")
    brief, habit = sys.stdin.buffer.read().decode(), os.environ["BATON_AGENT"].partition("-")[2]
    note(has_token="OPENCLAW_GATEWAY_TOKEN" in os.environ)
    if habit == "reviews":
        review(brief)
    elif "Instruction." not in brief:  # the short question
        say("[DONE]")
    elif habit == "is-broke" and not os.path.exists("topped-up"):
        note(was_broke=True)
        end("Quota exceeded. Check your plan and billing details.")
    elif habit == "hangs" and IS_FIRST:
        say("Still at it.")
        time.sleep(300)
    else:
        key = f" I used {os.environ['SERVICE_API_KEY']}." if habit == "prints-a-key" else ""
        say(f"The answer of {TASK}, version {os.environ['BATON_ATTEMPT']}.{key}\n[DONE]")
        if habit == "adds-a-remark":
            say("I have no notes to store.")
    end()


main()
