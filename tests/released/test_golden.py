"""Whole runs give what they gave before. To record an intended change, see references/development.md."""

import pytest

from released import golden
from released.stories import GOLDEN
from released.user import User


@pytest.mark.heavy
@pytest.mark.parametrize("name", GOLDEN)
def test_a_whole_run_is_as_recorded(name, tmp_path):
    with User(tmp_path) as user:
        GOLDEN[name].begin(user)
        GOLDEN[name].finish(user)
    (facts, texts), (old_facts, old_texts) = golden.observed(GOLDEN[name], user), golden.recorded(name)
    changes = [*golden.differences(old_facts, facts), *golden.text_changes(old_texts, texts)]
    assert not changes, "\n".join(changes)


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ({"tasks": [{"id": "a", "attempt": 1, "usage": None}], "tallies": {}}, 0),
        ({"tasks": [{"id": "a"}]}, 1),
        ({"tasks": [{"id": "b", "attempt": True}]}, 2),
        ({"tasks": []}, 1),
    ],
)
def test_an_added_field_passes_and_a_lost_or_changed_one_does_not(new, count):
    assert len(list(golden.differences({"tasks": [{"id": "a", "attempt": 1}]}, new))) == count
