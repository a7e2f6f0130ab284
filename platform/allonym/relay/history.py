"""Proof of what a provider was sent and what it wrote, which keeps history append-only on the wire.

A proof holds offsets and types, never a value, and numbers always come from the current request.
Text without a proof is scanned like any other, so a lost proof costs a prompt cache and no more.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import orjson

from allonym.relay.reading import Reading
from anonymization.engine.cache import packed
from anonymization.engine.engine import Engine, Masked
from anonymization.engine.finds import Find
from anonymization.engine.passages import Passage
from anonymization.engine.restorer import Restored
from anonymization.engine.rewriting import Rewritten
from tenants.routing import Upstream

# A shorter text could be the same by chance, so its proof holds in its own conversation only.
_SPEAKS_FOR_ITSELF = 40


class Written(NamedTuple):
    """A text of an answer."""

    passage: Passage  # as the provider wrote it
    restored: Restored


class History:
    def __init__(self, engine: Engine, provider: Upstream, reading: Reading) -> None:
        self._engine, self._turns = engine, reading.turns
        self._provider = f"{provider.id} {provider.tier} {provider.base_url}"
        self._chain: list[bytes] = []  # a hash of everything up to the end of each turn
        self._asked: list[str] = []  # for each turn, the link of the last that no model wrote
        link, asked, start = "", "", 0
        for turn in reading.turns:
            passages = reading.document.passages[start : turn.passages.stop]
            texts = (part for p in passages for part in (p.context, p.text))
            self._chain.append(self._key("sent", link, str(turn.skipped), *texts))
            link, start = self._chain[-1].hex(), turn.passages.stop
            asked = asked if turn.by_model else link
            self._asked.append(asked)

    def settle(self, passages: list[Passage]) -> None:
        """Marks the passages for which there is proof."""
        if not (cache := self._engine.cache):
            return
        proven = 0
        # Only a request that goes on from a whole earlier one counts: a shared opening does not.
        if sent := next(filter(None, reversed(cache.get_many(self._chain))), None):
            proven, proofs = orjson.loads(sent)
            for index in range(proven):
                passages[index] = _with_proof(passages[index], proofs.get(str(index), _NOTHING))
        replayed = [
            (index, asked)
            for turn, asked in zip(self._turns, self._asked, strict=True)
            for index in turn.passages
            if turn.by_model and index >= proven and not passages[index].settled
        ]
        found = cache.get_many([k for i, asked in replayed for k in self._keys(passages[i], asked)])
        for (index, _), written, restored in zip(replayed, found[::2], found[1::2], strict=True):
            if proof := written or restored:
                passages[index] = _with_proof(passages[index], orjson.loads(proof), bool(written))

    def wrote(self, fingerprint: str) -> bool:
        """Whether the provider itself made the attachment that has this fingerprint."""
        key, _ = self._keys(Passage(fingerprint, signed=True), "")
        return bool(fingerprint and self._engine.cache and self._engine.cache.get_many([key])[0])

    def proof_of_request(self, passages: Sequence[Passage], masked: Masked) -> dict[bytes, bytes]:
        if not self._chain:
            return {}
        count = self._turns[-1].passages.stop
        proofs = {
            str(index): (finds, list(passages[index].spellings.items()))
            for index, finds in enumerate(masked.finds[:count])
            if finds
        }
        return {self._chain[-1]: packed((count, proofs))}

    def proof_of_answer(self, texts: Iterable[Written]) -> dict[bytes, bytes]:
        proofs = {}
        for passage, restored in texts:
            proof = packed(_restored_spans(passage.text, restored))
            replayed = passage._replace(text=restored.text)
            written_key, restored_key = self._keys(replayed, "".join(self._asked[-1:]))
            proofs[written_key] = proof
            if restored.hits:
                proofs[restored_key] = proof
        return proofs

    def _keys(self, passage: Passage, asked: str) -> Iterator[bytes]:
        """The proof that this provider wrote the text, then that anyone's answer restored it."""
        anywhere = passage.signed or len(passage.text) >= _SPEAKS_FOR_ITSELF
        yield self._key("written", "" if anywhere else asked, passage.text)
        yield self._engine.cache_key("restored", passage.text)

    def _key(self, *parts: str) -> bytes:
        return self._engine.cache_key(self._provider, *parts)


Proof = tuple[Sequence[Sequence[object]], Sequence[tuple[int, str]]]  # finds, and spellings
_NOTHING: Proof = (), ()


def _with_proof(passage: Passage, proof: Proof, settled: bool = True) -> Passage:
    finds, spellings = proof
    added = tuple(map(Find._make, finds))
    return passage._replace(added=added, spellings=dict(spellings), settled=settled)


def _restored_spans(text: str, restored: Restored) -> Proof:
    copy = Rewritten(text, restored.edits)
    finds, spellings = [], []
    for (start, end), hit in zip(copy.edited_spans(), restored.hits, strict=True):
        finds.append(Find(start, end, hit.entry.type, 1.0, "history"))
        if (form := text[hit.start : hit.end]) != hit.entry.placeholder:
            spellings.append((start, form))
    return finds, spellings
