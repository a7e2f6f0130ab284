"""Checks a chain of seals with the public key alone. The database and bundles share it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit.signing import Signed


class Problem(NamedTuple):
    subject: str  # such as "audit_log row 7" or "seal 3"
    fault: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.fault}"


def row_problem(log: str, row_id: object, fault: str) -> Problem:
    return Problem(f"{log} row {row_id}", fault)


class Chain:
    """Is given a tenant's seals in order."""

    def __init__(self, tenant: str, signer: str, checkpoints: Iterable[Signed] = ()) -> None:
        self._tenant, self._signer = tenant, signer
        self._checkpoints = [c for c in checkpoints if c.statement["tenant"] == tenant]
        self._pinned = {c.statement["sequence"] for c in self._checkpoints}
        self._seen: dict[int, str] = {0: ""}
        self._last = ""
        self.length = 0
        self.purged_through = 0

    def add(self, seal: Signed) -> Iterator[Problem]:
        said, name = seal.statement, f"seal {seal.statement['sequence']}"
        sequence = said["sequence"] if isinstance(said["sequence"], int) else self.length + 1
        if sequence > self.length + 1:
            yield _removed(self.length + 1, sequence - 1, "removed")
        if not seal.is_by(self._signer) or said["tenant"] != self._tenant:
            yield Problem(name, "changed, moved or forged")
            self._last = ""
        else:
            follows = sequence == self.length + 1
            if sequence <= self.length or (follows and self._last not in ("", said["previous"])):
                yield Problem(name, "does not follow the seal before it")
            self.purged_through = max(self.purged_through, said["purged_through"] or 0)
            self._last = seal.digest
        self.length = max(self.length, sequence)
        if sequence in self._pinned:
            self._seen[sequence] = self._last

    def finish(self) -> Iterator[Problem]:
        for checkpoint in self._checkpoints:
            said = checkpoint.statement
            name = f"checkpoint of {said['made_at']}"
            if not checkpoint.is_by(self._signer):
                yield Problem(name, "changed, or not signed with this key")
            elif said["sequence"] > self.length:
                yield _removed(self.length + 1, said["sequence"], f"removed since the {name}")
            elif self._seen.get(said["sequence"]) != said["digest"]:
                yield Problem(f"seal {said['sequence']}", f"replaced since the {name}")


def _removed(first: int, last: int, fault: str) -> Problem:
    return Problem(f"seal {first}" if first == last else f"seals {first} to {last}", fault)
