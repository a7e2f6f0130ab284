import pytest

from tests.relay.conftest import detect_with, eventually, http, open_gateway  # noqa: F401
from tests.text_api.calling import REMEMBERING, open_api  # noqa: F401


@pytest.fixture
def api(open_api):  # noqa: F811
    return open_api(**REMEMBERING)
