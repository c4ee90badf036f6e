"""Keeps the guidance on tiers from changing unscored. CI has no model, so it scores stored labels.

triggers.jsonl is model-labelled, and was held out while SKILL.md was written. labels.jsonl comes from a model
that saw only prompt.md, SKILL.md and the messages. To label again, put those two files in an empty folder
with the output of `python tests/triggers/test_triggers.py > messages.txt`, give a new model prompt.md, and
store its labels here with the new digest.
"""

import hashlib
import json
import re
from pathlib import Path

HERE = Path(__file__).parent
LABELLED_WITH = "173707cb788d"


def rows(name):
    return [json.loads(line) for line in (HERE / name).read_text(encoding="utf-8").splitlines()]


def guidance_digest():
    """Of the parts of SKILL.md that decide the tier."""
    skill = (HERE.parents[1] / "SKILL.md").read_text(encoding="utf-8")
    parts = re.search(r"^(description: .*?)$.*^(## 1\. .*?)^## 2\. ", skill, re.M | re.S).groups()
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:12]


def test_todays_skill_md_has_been_scored_at_95_percent_with_no_tier_3_message_dispatched():
    assert guidance_digest() == LABELLED_WITH, "SKILL.md has changed: label the messages again (see above)"
    wanted, given = ([row["tier"] for row in rows(name)] for name in ("triggers.jsonl", "labels.jsonl"))
    pairs = list(zip(wanted, given))
    assert len(given) == len(wanted)
    assert sum(ours == theirs for ours, theirs in pairs) >= 0.95 * len(pairs)
    assert (3, 1) not in pairs


if __name__ == "__main__":
    for number, row in enumerate(rows("triggers.jsonl"), 1):
        print(number, json.dumps(row["text"], ensure_ascii=False))
