"""The JavaScript of the jobs that Baton asks for.

A model has to write a job's script out, and pays for every byte. So the scripts decide nothing themselves,
and `shortened` takes out all that is only there for a reader. A script's source is fixed text and the run's
path: what agents write reaches it only as data.
"""

from __future__ import annotations

import re
import string

from baton.openclaw.host import js_string

COURIER = """
let job = (await automations({action: 'list'})).jobs.find(one => one.name == NAME),
    answer = {more: 1}, failures = 0, results;
// Ask `orchestrate.py courier` what to do, make those calls, and go round again while it says `more`.
do try {
    // The courier gets back the `state` of the job's last run, its own `more`, what the calls gave, and
    // whether the last run's message went out.
    let handed = JSON.stringify([trigger.state, answer.more, results, job?.lastDeliveryStatus]),
        output = await exec({command: COMMAND, yieldMs: 12e4, env: {BATON_JOB: handed}});
    // A shell's profile may print something first.
    answer = JSON.parse(/^{.*/m.exec(output.aggregated)[0]);
    results = [];
    for (let call of answer.calls) results.push(await globalThis[call.tool](call.args).catch(String))
} catch {
    if (++failures > 2) answer = {end: 1, notify: FAILED}
} while (answer.more);
if (answer.end && job) await automations({action: 'remove', jobId: job.id});
// OpenClaw posts any `notify`, keeps any `state`, and runs the job again a second later.
return answer
"""

TRIGGER = """
let output = await exec({command: COMMAND, yieldMs: 28e3}),
    printed = String(output?.aggregated ?? '').trim(),
    first = /.*/.exec(printed)[0],
    before = trigger.state,
    repeats = first == before?.k ? (before.n ?? 0) + 1 : 0;
// Fire when the first line changes, as it also does if the check fails. The woken turn may ignore that, so
// fire twice more, ten checks apart.
json({
    fire: first != 'QUIET' && [0, 10, 20].includes(repeats),
    message: printed,
    state: {k: first, n: repeats}
})
"""

# A string, a regular expression, a word, or any other character.
_TOKEN = r"'[^']*'|/[^/\s]+/m?|\w+|\S"


def shortened(source: str, **texts: str) -> str:
    """One of the scripts above without comments and spaces, and with one letter for each variable.

    A word in capitals is replaced by the text of that name. No variable may have the name of a property.
    """
    code = re.sub(r"(?m)^\s*//.*", "", source)
    variables = dict.fromkeys(re.findall(r"(?:let|,)\s+(\w+)(?= = | of |;)", code))
    names = dict(zip(variables, string.ascii_lowercase))
    names.update({name: js_string(text) for name, text in texts.items()})
    written, last = [], ""
    for token in re.findall(_TOKEN, code):
        needs_space = last[-1:].isalnum() and token[0].isalnum()
        written.append(" " * needs_space + names.get(token, token))
        last = token
    return "".join(written)
