"""A checkpoint is a signed note of a chain's newest seal, to be kept somewhere else.

It is what shows that a trail was cut short, or put back to an older copy.
"""

from collections.abc import Iterable
from typing import Any

import orjson
from django.utils import timezone

from audit import encoding, seals
from audit.models import Unsealed
from audit.signing import Signed, public_key, sign

_SHAPE = {"tenant": str, "sequence": int, "digest": str, "made_at": str, "rejected_rows": int}


class UnreadableError(Exception):
    """A file is not a checkpoint or bundle at all."""


def make_checkpoint(tenant: str) -> Signed:
    """Seals first, so that it covers every row so far."""
    seals.seal_new_rows(tenant)
    newest = seals.head(tenant)
    statement = {
        "version": encoding.VERSION,
        "tenant": tenant,
        "sequence": newest.sequence if newest else 0,
        "digest": seals.signed(newest).digest if newest else "",
        "made_at": encoding.instant(timezone.now()),
        "rejected_rows": Unsealed.objects.filter(tenant=tenant, rejected=True).count(),
        "public_key": public_key(),
    }
    return sign("checkpoint", statement)


def as_line(document: Any) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE, default=repr)


def parse_line(line: bytes) -> Any:
    return orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))


def read_checkpoint(line: bytes) -> Signed:
    try:
        document = parse_line(line)
        said = document["checkpoint"]
        if all(isinstance(said[name], kind) for name, kind in _SHAPE.items()):
            return Signed("checkpoint", said, document["signature"])
    except (ValueError, KeyError, TypeError):
        pass
    raise UnreadableError("Expected a checkpoint: a line of JSON, as Allonym exports it.")


def read_checkpoints(lines: Iterable[bytes]) -> list[Signed]:
    if found := [read_checkpoint(line) for line in lines if line.strip()]:
        return found
    raise UnreadableError("The file holds no checkpoint.")
