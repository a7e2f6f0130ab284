"""A bundle is a tenant's whole trail in one file, which verifies with the public key alone.

It is JSON Lines: a checkpoint, then each seal in order with its members, followed by its rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from audit import encoding, reading, seals
from audit.chain import Chain, Problem, row_problem
from audit.checkpoints import as_line, make_checkpoint, parse_line, read_checkpoint
from audit.models import Seal
from audit.signing import Signed

_SEALS_AT_ONCE = 100


def bundle(tenant: str) -> Iterator[bytes]:
    checkpoint = make_checkpoint(tenant)
    yield as_line(checkpoint.as_json())
    chain = Seal.objects.filter(tenant=tenant, sequence__lte=checkpoint.statement["sequence"])
    done = 0
    while some := list(chain.filter(sequence__gt=done).order_by("sequence")[:_SEALS_AT_ONCE]):
        for seal in some:
            yield from _seal_lines(seal)
        done = some[-1].sequence


def _seal_lines(seal: Seal) -> Iterator[bytes]:
    members = dict(seals.unpack(seals.packed_members(seal)))
    listed = [[row_id, digest.hex()] for row_id, digest in members.items()]
    yield as_line(seals.signed(seal).as_json() | {"members": listed})
    for row in reading.with_ids(seal.log, list(members)):
        if row.values["tenant"] == seal.tenant:
            yield as_line({"row": row.values})


class BundleCheck:
    """Needs no database and no secret. Iterate over `problems()`, then read the counts."""

    def __init__(
        self, lines: Iterable[bytes], signer: str, checkpoints: Sequence[Signed] = ()
    ) -> None:
        self._lines = enumerate(lines, 1)
        self.checkpoint = read_checkpoint(next(self._lines, (1, b""))[1])
        self._signer = signer
        self.tenant: str = self.checkpoint.statement["tenant"]
        self._chain = Chain(self.tenant, signer, [self.checkpoint, *checkpoints])
        self._log = ""
        self._expected: dict[int, bytes] = {}
        self._without_rows = 0  # the last seal that came without its rows
        self.rows = 0

    @property
    def seals(self) -> int:
        return self._chain.length

    def problems(self) -> Iterator[Problem]:
        if not self.checkpoint.is_by(self._signer):
            yield Problem("the bundle", "changed, or not signed with this key")
            return
        for number, line in self._lines:
            try:
                yield from self._check(parse_line(line)) if line.strip() else ()
            except (ValueError, KeyError, TypeError, OverflowError):
                yield Problem(f"line {number}", "neither a seal nor a row")
        yield from self._close_seal()
        yield from self._chain.finish()
        if self._without_rows > self._chain.purged_through:
            yield Problem(f"seal {self._without_rows}", "its rows were removed without a purge")
        if rejected := self.checkpoint.statement["rejected_rows"]:
            yield Problem(f"{rejected} rows", "forged, changed or removed before they were sealed")

    def _check(self, document: Any) -> Iterator[Problem]:
        if "row" in document:
            yield from self._check_row(document["row"])
        else:
            yield from self._close_seal()
            seal = Signed("seal", document["seal"], document["signature"])
            yield from self._chain.add(seal)
            yield from self._open_seal(seal, document["members"])

    def _open_seal(self, seal: Signed, listed: list[list[Any]]) -> Iterator[Problem]:
        said = seal.statement
        self._log = said["log"]
        members = [(int(row_id), bytes.fromhex(digest)) for row_id, digest in listed]
        if any(len(digest) != 32 or abs(row_id) >= 2**63 for row_id, digest in members):
            raise ValueError
        self._expected = dict(members)
        if said["log"] and not members:
            self._without_rows = max(self._without_rows, said["sequence"])
        elif members and seals.members_digest(seals.pack(members)) != said["members_digest"]:
            yield Problem(f"seal {said['sequence']}", "its list of rows was changed")

    def _check_row(self, values: dict[str, Any]) -> Iterator[Problem]:
        self.rows += 1
        sealed = self._expected.pop(values["id"], None)
        if sealed is None:
            yield row_problem(self._log, values["id"], "forged, repeated or out of place")
        elif sealed != encoding.digest(self._log, values):
            yield row_problem(self._log, values["id"], "changed")

    def _close_seal(self) -> Iterator[Problem]:
        missing, self._expected = self._expected, {}
        for row_id in missing:
            yield row_problem(self._log, row_id, "removed")
