import pytest

from tests.audit.trails import new_slug


@pytest.fixture
def slug(database):
    return new_slug()
