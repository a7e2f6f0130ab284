"""Puts one document through the relay's engine and scores it. Imports no Django."""

import secrets
import time
import zlib
from collections.abc import Collection

from anonymization.engine.deadline import Deadline
from anonymization.engine.engine import Engine
from anonymization.engine.errors import BlockedEntityError, ResidualDataError
from anonymization.engine.finds import Find
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Policy
from anonymization.engine.restorer import restore
from anonymization.evaluation.documents import Document
from anonymization.evaluation.figures import THRESHOLDS, threshold_subject
from anonymization.evaluation.scoring import Answers, Score
from anonymization.evaluation.tally import DOCUMENTS, Tally

# The threshold chart costs a second reading, so a larger corpus gives it a sample.
_CHART_CHARACTERS = 300_000
_CHART_DOCUMENTS = 50


def is_charted(document: Document, documents: int, characters: int) -> bool:
    """Whether it is in the chart's sample of a corpus of this size, whoever measures it."""
    one_in = min(characters // _CHART_CHARACTERS, documents // _CHART_DOCUMENTS) + 1
    return zlib.crc32(document.text.encode()) % one_in == 0


class Meter:
    def __init__(self, policy: Policy) -> None:
        # With no cache, the speed is real and a corpus evicts nothing that the relay has kept.
        self._engine = Engine(policy, secrets.token_bytes(32))
        self._engine.detect("Models load on first use, which is no part of the speed.")

    def measure(
        self,
        document: Document,
        labelled_types: Collection[str] | None,
        deadline: Deadline,
        *,
        for_chart: bool = False,
    ) -> Score:
        """Each document is a request of its own. Raises EngineError."""
        answers, started = Answers(document), time.perf_counter()
        finds, counts = self._relay(document.text, deadline)
        counts["microseconds"] = round((time.perf_counter() - started) * 1e6)
        score = answers.score(finds, labelled_types)
        score.tally.update({(document.language, DOCUMENTS, m): n for m, n in counts.items()})
        if for_chart:
            self._count_thresholds(score.tally, answers, finds, deadline)
        return score

    def _relay(self, text: str, deadline: Deadline) -> tuple[list[Find], dict[str, int]]:
        action = self._engine.policy.action
        try:
            masked = self._engine.mask([Passage(text)], deadline)
        except (BlockedEntityError, ResidualDataError):
            return self._engine.detect(text, deadline), {"refused": 1}
        finds = [find for find in masked.finds[0] if action(find.type).replaces]
        if not all(action(find.type).reversible for find in finds):
            return finds, {}
        restored = restore(masked.mapping, masked.texts[0]).text
        return finds, {"reversible": 1, "restored": int(restored == text)}

    def _count_thresholds(
        self, tally: Tally, answers: Answers, own_finds: list[Find], deadline: Deadline
    ) -> None:
        document = answers.document
        found = [own_finds, *self._engine.detect_at(document.text, THRESHOLDS, deadline)]
        for threshold, finds in zip((None, *THRESHOLDS), found, strict=True):
            counts = {
                "count": 1,
                "mentions": len(answers.mentions),
                "leaked": len(answers.misses(finds)),
                "words": len(answers.plain_words),
                "masked": answers.over_masked(finds),
            }
            subject = threshold_subject(threshold)
            tally.update({(document.language, subject, m): n for m, n in counts.items()})
