"""Carrying a run on from an OpenClaw chat, and getting its questions and its end to the user.

Only an agent's own tools may send to another agent, so Baton prints calls for the main model to make.

    routes, reader, origin   who is asking, and which way of carrying the run their set-up allows
    route_check              the same, as check_config.py tells it
    turn, decide, to_model   one command that a model runs: what it must do next, and in which words
    script_job, scripts      the job that carries a run with no model
    wakeups, trigger         waking the model, where there can be no such job
    summing_up               the summary, when the model words it in its own turn
    to_user, roll_call, quoting, attachments, words   the message for the user
    needs, state             what the run waits for, and what it remembers of the chat
"""
