import pytest
from django_scopes import scope

from tests.console.visiting import visitor

ECHO = {"name": "cloud", "base_url": "echo:", "tier": 4}
SMART = {"name": "smart", "targets": [{"provider": "cloud"}]}


@pytest.fixture
def cast(make_cast):
    """With a model to call, a policy that needs no tagger, and the test inside its scope."""
    cast = make_cast(policy={"preset": "code"}, providers=[ECHO], models=[SMART])
    with scope(tenant=cast.tenant):
        yield cast


@pytest.fixture
def operator(cast):
    return visitor(cast.operator)


@pytest.fixture
def policy_page(cast):
    return f"/admin/anonymization/storedpolicy/{cast.made.policy.pk}/"
