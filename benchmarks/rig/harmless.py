"""Texts without personal data, which the tagger was not trained on: all masking there is waste."""

import random
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from anonymization.engine.finds import Find

DATA = Path(__file__).parent.parent / "data"
# None of these is among the packages that anonymization/training/technical.py reads.
PACKAGES = ("numpy", "pydantic", "psycopg", "cryptography", "kombu", "openpyxl", "multiprocessing")
EXCERPTS_PER_PACKAGE, LINES = 6, 40


class Question(NamedTuple):
    text: str
    terms: list[tuple[int, int]]

    def lost_terms(self, finds: Sequence[Find]) -> list[str]:
        return [self.text[start:end] for start, end in self.terms if _masked(start, end, finds)]


def questions(name: str) -> list[Question]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return [_question(line.split(" ", 2)[2]) for line in lines if not line.startswith("#")]


def _question(marked: str) -> Question:
    terms = [
        (term.start() - 2 * number, term.end() - 2 * number - 2)
        for number, term in enumerate(re.finditer("⟦.*?⟧", marked))
    ]
    return Question(re.sub("[⟦⟧]", "", marked), terms)


def technical_texts() -> dict[str, list[str]]:
    """Excerpts of installed packages, and the model-written texts in data/technical/."""
    written = {
        path.stem: path.read_text(encoding="utf-8").split("\n----\n")
        for path in sorted((DATA / "technical").glob("*.txt"))
    }
    return {"installed packages": [text for p in PACKAGES for text in _excerpts(p)], **written}


def _excerpts(package: str) -> list[str]:
    """From the second half of each file, since the first holds its authors' names."""
    spec = find_spec(package)
    assert spec and spec.origin
    files = sorted(Path(spec.origin).parent.rglob("*.py"))
    long = [path for path in files if path.stat().st_size > 8000 and "tests" not in path.parts]
    chosen = random.Random(package).sample(long, EXCERPTS_PER_PACKAGE)
    sources = (path.read_text(encoding="utf-8").splitlines() for path in chosen)
    return ["\n".join(lines[len(lines) // 2 :][:LINES]) for lines in sources]


def masked_words(texts: Sequence[str], found: Sequence[Sequence[Find]]) -> tuple[int, int]:
    """How many words are masked, and how many there are."""
    words = [
        _masked(*word.span(), finds)
        for text, finds in zip(texts, found, strict=True)
        for word in re.finditer(r"\w+", text)
    ]
    return sum(words), len(words)


def _masked(start: int, end: int, finds: Sequence[Find]) -> bool:
    return any(find.start < end and start < find.end for find in finds)
