import pytest

from rigs.person import Person


@pytest.fixture
def person(rig):
    person = Person(rig)
    yield person
    rig.gate.set()
    person.run("baton cancel >/dev/null")
