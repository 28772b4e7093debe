import pytest

from robomem.memory import Memory


@pytest.fixture
def db(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened
