"""Builds the lexicon from word vectors, word frequencies and a gazetteer.

The network's own vocabulary spells a rare word in fragments. Vectors for a million whole words
know whether it is a surname, a village or a drug, and a few bits per word keep most of that.
"""

import gzip
import json
import math
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
import wordfreq
from numpy.typing import NDArray
from spacy.vocab import Vocab

from anonymization.engine.tagger.encoding import WORD
from anonymization.engine.tagger.lexicon import TRAITS, Lexicon, lexicon_keys
from anonymization.training import gazetteer
from anonymization.training.examples import Example, Label

KINDS = (Label.OUTSIDE, Label.PERSON, Label.ORGANIZATION, Label.LOCATION)
# English and German have five traits each: rank in lower case and with a capital, three chances.
ENGLISH, GERMAN, ROMANCE_FREQUENCY, TOWN_SIZE = 0, 5, 10, 11

Traits = dict[str, list[int]]


def build_traits(examples: Iterable[Example], english: Path, german: Path) -> Traits:
    """The folders are the `vocab` folders of spaCy's large English and German packages."""
    traits: Traits = {}
    seen = _kinds_seen(examples)

    def note(word: str, trait: int, value: float) -> None:
        row = traits.setdefault(word.lower(), [0] * TRAITS)
        row[trait] = max(row[trait], min(15, max(1, round(value))))

    for first, folder in ((ENGLISH, english), (GERMAN, german)):
        rows, table = read_vectors(folder)
        chances = _chances(rows, table, seen)
        # The German vectors are in order of frequency, and the English ones are not.
        for word, rank in (rows if first == GERMAN else _english_ranks()).items():
            note(word, first + (not word.islower()), 20 - math.log2(rank + 1))
        capitalized = sorted((word for word in rows if not word.islower()), key=str.istitle)
        for word, row in {word.lower(): rows[word] for word in capitalized}.items():
            for kind in (1, 2, 3):
                note(word, first + 1 + kind, 1 + 14 * float(chances[row, kind]))
    for language in ("fr", "it"):
        for word, frequency in wordfreq.get_frequency_dict(language, "large").items():
            if word.isalpha() and (frequency > 3e-8 or word in traits):
                note(word, ROMANCE_FREQUENCY, 3 * (math.log10(frequency) + 8.2))
    for town in gazetteer.towns():
        if town.name.isalpha():
            note(town.name, TOWN_SIZE, 3 * math.log10(town.population + 300) - 5)
    return traits


def packed(traits: Traits) -> Lexicon:
    keys, rows = np.unique(lexicon_keys(list(traits)), return_index=True)
    values = np.array(list(traits.values()), dtype=np.uint8)[rows]
    high, low = np.hsplit(values, 2)
    return Lexicon(keys, (high << 4 | low).astype(np.uint8))


def read_vectors(folder: Path) -> tuple[dict[str, int], NDArray[np.float32]]:
    vocab = Vocab().from_disk(folder)
    ranks = {
        word: rank
        for key, rank in vocab.vectors.key2row.items()
        if key in vocab.strings and (word := vocab.strings[key]).isalpha()
    }
    return ranks, np.asarray(vocab.vectors.data)


def _english_ranks() -> dict[str, int]:
    table = files("spacy_lookups_data") / "data/en_lexeme_prob.json.gz"
    chances = json.loads(gzip.decompress(table.read_bytes()))
    words = sorted(filter(str.isalpha, chances), key=lambda word: -chances[word])
    return {word: rank for rank, word in enumerate(words[:600_000])}


def _kinds_seen(examples: Iterable[Example]) -> dict[str, Counter[Label]]:
    seen: dict[str, Counter[Label]] = {}
    for example in examples:
        for text, label in example:
            words = [word.strip() for word in WORD.findall(text)] if label in KINDS else []
            if text.islower() and len(words) == 2 and label == Label.ORGANIZATION:
                words = [text.title(), text.upper()]
            # "University" says little by standing in a longer name.
            if len(words) > 3 and label in (Label.ORGANIZATION, Label.LOCATION):
                continue
            for word in words:
                if word[:1].isupper():
                    seen.setdefault(word, Counter())[label] += 1
    # A word is in these lists whatever else it means, so they speak only where the corpora do not.
    for name in sorted(gazetteer.personal_names())[::4]:
        seen.setdefault(name, Counter([Label.PERSON]))
    for name in gazetteer.manufacturers():
        if " " not in name and wordfreq.zipf_frequency(name, "en") < 3.3:
            seen.setdefault(name, Counter([Label.ORGANIZATION]))
    for town in gazetteer.towns()[::6]:
        seen.setdefault(town.name, Counter([Label.LOCATION]))
    return seen


def _chances(
    ranks: dict[str, int], table: NDArray[np.float32], seen: dict[str, Counter[Label]]
) -> NDArray[np.float32]:
    """For each vector, the chance of each kind, from a classifier too small to learn by heart."""
    vectors = torch.nn.functional.normalize(torch.from_numpy(table)) * 10
    known = [word for word in seen if word in ranks]
    inputs = vectors[[ranks[word] for word in known]]
    targets = torch.tensor(
        [[seen[word][kind] / seen[word].total() for kind in KINDS] for word in known]
    )
    classifier = torch.nn.Sequential(
        torch.nn.Dropout(0.2), torch.nn.Linear(300, 64), torch.nn.GELU(), torch.nn.Linear(64, 4)
    )
    optimizer = torch.optim.AdamW(classifier.parameters(), 2e-3, weight_decay=0.1)
    weights = torch.tensor([1.0, 1.0, 2.0, 1.0])
    for _ in range(8):
        for rows in torch.randperm(len(known)).split(256):
            loss = torch.nn.functional.cross_entropy(
                classifier(inputs[rows]), targets[rows], weights
            )
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    with torch.no_grad():
        chances: NDArray[np.float32] = classifier.eval()(vectors).softmax(1).numpy()
    return chances
