"""The OpenAPI document, and schemathesis on it.

ALLONYM_FUZZ_EXAMPLES=100 makes a long run over every route. Run this file alone then, because it
leaves shared providers and routes behind.
"""

import io
import os
import re
from collections import Counter

import schemathesis
from django.core.management import call_command
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from tenants.access import usable_providers
from tenants.tokens import create_token
from tests.cast import acting

EXAMPLES = int(os.environ.get("ALLONYM_FUZZ_EXAMPLES", "0"))
# These would connect to, or download from, whatever address an earlier example has saved.
CALLS_OUT = re.compile("/(test|playground)/$")
IN_THE_SHORT_RUN = re.compile(r"tenant.*/(projects|providers|routes|keys|recognizers|\{kind\})/$")


def test_the_document_is_valid_and_has_no_warnings(database):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=(out := io.StringIO()))
    assert "/v1/anonymize" in out.getvalue()


def test_no_input_gives_a_5xx_or_an_answer_outside_the_schema(server, http, make_cast, subtests):
    schema = schemathesis.openapi.from_dict(http.get("/api/schema/?format=json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    chosen = [
        operation
        for operation in operations
        if operation.path.startswith("/api/") and not CALLS_OUT.search(operation.path)
        if EXAMPLES or (operation.method == "post" and IN_THE_SHORT_RUN.search(operation.path))
    ]
    assert len(chosen) >= 6
    for operation in chosen:
        with subtests.test(operation.label):
            print(operation.label, fuzz(operation, server, http, make_cast))


def valid_body(operation, cast):
    """A function from a number to a body that the operation accepts."""
    if operation.method == "patch":
        return lambda n: {}
    echo = usable_providers(cast.tenant).get(tenant=cast.tenant).pk
    return {
        "projects": lambda n: {"slug": f"p{n}", "confirm": True},
        "providers": lambda n: {"name": f"p{n}", "base_url": "echo:", "tier": 4},
        "routes": lambda n: {"name": f"m{n}", "targets": [{"provider": echo}]},
        "members": lambda n: {"username": f"u{n}", "role": "owner", "password": cast.password},
        "policies": lambda n: {"name": f"p{n}", "confirm": True},
        "recognizers": lambda n: {"kind": "pattern", "type": "JOB", "regex": f"Q{n}"},
        "{kind}": lambda n: {"entries": [f"word{n}"]},
    }.get(operation.path.split("/")[-2])


def fuzz(operation, server, http, make_cast):
    """With the ids of rows that exist, so that bodies get past the look-up."""
    cast = make_cast(
        policy={"deny": ["Quill"], "patterns": [{"type": "JOB", "regex": "QX1"}]},
        providers=[{"name": "echo", "base_url": "echo:", "tier": 4}],
        models=[{"name": "echo", "targets": [{"provider": "echo"}]}],
    )
    user = cast.owner if "{tenant}" in operation.path else cast.admin
    headers = {"Authorization": f"Bearer {create_token(acting(user))}"}
    known = {"tenant": cast.tenant.slug, "slug": "support", "kind": "deny", "number": 1}
    known["policy"] = cast.made.policy.pk
    collection, by_id, _ = operation.path.partition("{id}")
    if by_id and set(re.findall(r"\{(\w+)", collection)) <= known.keys():
        rows = http.get(collection.format(**known), headers=headers).json()
        rows = rows["results"] if isinstance(rows, dict) else rows
        known |= {"id": rows[0]["id"]} if rows else {}
    statuses, valid = Counter(), valid_body(operation, cast)
    cases = operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE)

    @settings(
        max_examples=(EXAMPLES or 8) if operation.body or operation.query else 2,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def run(case):
        case.path_parameters = {k: known.get(k, v) for k, v in case.path_parameters.items()}
        case.cookies = {}
        if valid and isinstance(case.body, dict) and case.body and statuses.total() % 4:
            # Few random bodies pass every check, so most turns change one field of a valid one.
            field = list(case.body)[statuses.total() % len(case.body)]
            case.body = valid(statuses.total()) | {field: case.body[field]}
        reply = case.call(base_url=server, headers=headers)
        statuses[reply.status_code] += 1
        case.validate_response(
            reply, checks=[schemathesis.checks.not_a_server_error, response_schema_conformance]
        )

    run()
    assert set(statuses) != {401}
    return dict(statuses)
