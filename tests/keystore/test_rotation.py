import httpx2
import pytest
from django.core.management import CommandError, call_command

from anonymization.snapshots import load_snapshot
from audit.checkpoints import make_checkpoint
from audit.models import AuditLog
from keystore import ring
from tests.audit.trails import problems

NEW = "0123456789abcdef" * 4
TEXT = "Write to odile.brankov@example.org"


@pytest.fixture
def rotate(database, settings, monkeypatch):
    """Rotates, then forgets every key as a restart would."""
    old = settings.SECRET_KEY
    monkeypatch.setenv("ALLONYM_SECRET_KEY", old)

    def to(new):
        monkeypatch.setenv("ALLONYM_NEW_SECRET_KEY", new)
        call_command("secret", "rotate")
        settings.SECRET_KEY = new
        ring._keys.clear()
        ring.check_secret()

    yield to
    ring.rewrap(old)


def test_keys_seals_tickets_threads_and_keyed_placeholders_keep_working(
    server, make_project, rotate
):
    made = make_project({"memory_ttl_seconds": 600})
    keyed = make_project({"placeholder_style": "keyed"})

    def post(owner, path, **body):
        answer = httpx2.post(server + path, json=body, headers={"x-api-key": owner.key}, timeout=60)
        return answer.raise_for_status().json()

    masked = post(made, "/v1/anonymize", text=TEXT)
    post(made, "/v1/anonymize", text=TEXT, thread_id="first")
    placeholder = post(keyed, "/v1/anonymize", text=TEXT)["text"]
    checkpoint, keys = make_checkpoint(made.tenant.slug), dict(ring._keys)

    rotate(NEW)

    assert ring._keys.items() >= keys.items()
    assert load_snapshot(made.key).project.slug == made.project.slug
    for mapping in {"ticket": masked["ticket"]}, {"thread_id": "first"}:
        assert post(made, "/v1/deanonymize", text=masked["text"], **mapping)["text"] == TEXT
    assert post(keyed, "/v1/anonymize", text=TEXT)["text"] == placeholder != masked["text"]
    assert problems(made.tenant.slug, [checkpoint]) == []
    assert AuditLog.objects.filter(tenant="", action="secret.rotated").exists()


@pytest.mark.parametrize("new", ["", "short", f" {NEW}"])
def test_a_missing_or_weak_new_secret_changes_nothing(rotate, new):
    with pytest.raises(CommandError, match="ALLONYM_NEW_SECRET_KEY"):
        rotate(new)
    ring.check_secret()
