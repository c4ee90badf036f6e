import pytest

from playbooks.project.shop import Shop


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    yield shop
    shop.open()  # lets any role that still waits at the gate end
