"""A year of made-up requests, written with their real HMACs. Needs `django.setup()` first."""

import random
import uuid
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from audit.encoding import instant
from audit.inserts import NewRow, insert, new_row
from audit.models import AuditLog, RoutingLog

AT_ONCE = 1000
TYPES = ["PERSON", "ORGANIZATION", "LOCATION", "EMAIL_ADDRESS", "PHONE_NUMBER"]

# Each kind of call: its share in 10,000, tier, provider, skip reason and outcome.
KINDS = [
    (7000, 4, "cloud", "", "completed"),
    (1500, 2, "azure", "", "completed"),
    (1000, 1, "local", "privileged", "completed"),
    (300, 4, "cloud", "", "provider_unavailable"),
    (199, None, "", "", "refused"),
    (1, 4, "cloud", "opt_out", "completed"),
]


def _template(tenant: str, kind: tuple[Any, ...], chance: random.Random) -> list[NewRow]:
    _, tier, provider, skip, outcome = kind
    masked, refused = bool(tier and not skip), outcome == "refused"
    types = chance.choices(TYPES, k=chance.randrange(7) * masked)
    shared = {
        "tenant": tenant,
        "project": "third" if skip == "privileged" else chance.choice(["first", "second"]),
        "actor": f"key:alk_{chance.randrange(20):08}",
        "privilege_marked": skip == "privileged",
        "routed_inference_tier": tier,
        "routed_provider": provider,
    }
    masking = {"anonymization_applied": masked, "skip_reason": skip}
    about = {"attempt": 1, "dialect": "chat", "floor": 4, "floor_source": "project", **masking}
    place = {"path": "messages[0].content", "length": 12, "recognizer": "tagger", "score": 0.97}
    event = AuditLog(
        **shared,
        action="inference.refused" if refused else "inference.attempt",
        ip_address="192.0.2.7",
        user_agent="OpenAI/Python 3.3.1",
        details=about | {"loosened": [], "unscanned": []},
    )
    routing = RoutingLog(
        **shared,
        **about,
        requested_model="smart",
        routed_model="large",
        provider_location="global",
        policy_version=3,
        outcome=outcome,
        refused=refused,
        refusal_reason="tier_below_minimum" * refused,
        entity_counts={name: types.count(name) for name in types},
        findings=[
            place | {"offset": 40 * n, "type": name, "action": "placeholder"}
            for n, name in enumerate(types)
        ],
        tokens_in=900,
        tokens_out=300,
        latency_ms=chance.uniform(200, 4000),
        detection_ms=9.5,
    )
    return [new_row(event), new_row(routing)]


def fill(tenant: str, requests: int) -> None:
    """All in one tenant, which is the worst case for its pages."""
    chance = random.Random(1)
    templates = [[_template(tenant, kind, chance) for _ in range(200)] for kind in KINDS]
    start, step = timezone.now() - timedelta(days=365), timedelta(days=365) / requests
    connection.ensure_connection()
    for first in range(0, requests, AT_ONCE):
        rows: list[NewRow] = []
        kinds = chance.choices(templates, [kind[0] for kind in KINDS], k=AT_ONCE)
        for number, kind in zip(range(first, requests), kinds, strict=False):
            own = {
                "timestamp": instant(start + number * step),
                "request_id": uuid.UUID(int=chance.getrandbits(128)).hex,
                "caller_request_id": f"caller-{number}",
            }
            who = {"end_user": f"user-{number % 97}", "reference": f"matter-{number // 500}"}
            (log, event), (routing_log, routing) = chance.choice(kind)
            rows += [(log, event | own | who), (routing_log, routing | own)]
        insert(connection.connection, rows)
