import os
from unittest import mock

import pytest

from rigs.stand_in import Office


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path)
    with mock.patch.dict(os.environ, office.env, clear=True):
        yield office
    office.gateway.close()
