"""Trains the bundled tagger and writes its weights."""

import argparse
import itertools
import os
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch.utils.data import DataLoader, IterableDataset
from tqdm import tqdm

from anonymization.engine.tagger.encoding import Encoder
from anonymization.engine.tagger.files import CHECKPOINT, VOCABULARY, download
from anonymization.engine.tagger.weights import BUNDLED, Weights
from anonymization.training.batches import Batch, batches_of
from anonymization.training.corpora import read_corpus
from anonymization.training.export import exported, input_ranges
from anonymization.training.fitting import Trainer
from anonymization.training.lexicon import build_traits, packed
from anonymization.training.mixture import REAL, Mixture
from anonymization.training.network import pretrained
from anonymization.training.topics import build_topics

DEPTH = 6
# The loss is also taken after each layer that rules words out.
EXITS = (2, 3, 4, 5, 6, 6, 6, 6)
STEPS, WARM_UP_STEPS, DECAYING_SHARE = 11_500, 100, 0.35
LEARNING_RATE = 2e-4
# Persons, organizations, locations: a miss costs more than a wrong mask.
OPERATING_POINTS = (0.1, 0.1, 0.3)


class Batches(IterableDataset[Batch]):
    def __init__(self, mixture: Mixture, encoder: Encoder) -> None:
        self._mixture, self._encoder = mixture, encoder

    def __iter__(self) -> Iterator[Batch]:
        return batches_of(self._mixture, self._encoder, random.Random(0))


def learning_rates(steps: int) -> Iterator[float]:
    for step in tqdm(range(1, steps + 1), unit="step"):
        yield LEARNING_RATE * min(
            1, step / WARM_UP_STEPS, (1 - step / steps) / DECAYING_SHARE + 0.02
        )


def train(folder: Path, english: Path, german: Path, steps: int) -> Weights:
    torch.manual_seed(0)
    corpora = {name: read_corpus(folder / f"{name}.jsonl") for name in REAL}
    traits = build_traits(itertools.chain(*corpora.values()), english, german)
    lexicon = packed(traits)
    mixture = Mixture(corpora, traits, build_topics(traits, english, german), seed=0)
    dataset = Batches(mixture, Encoder(download(VOCABULARY), lexicon))
    # Examples are made in a process of their own, clear of the training threads' interpreter lock.
    loader = DataLoader(
        dataset,
        batch_size=None,
        num_workers=1,
        prefetch_factor=100,
        collate_fn=lambda batch: batch,
        multiprocessing_context="fork",
    )
    batches = iter(loader)
    with safe_open(download(CHECKPOINT), "pt") as source:
        embeddings = source.get_tensor("embeddings.word_embeddings.weight")
    trainer = Trainer(pretrained(download(CHECKPOINT), DEPTH), embeddings, EXITS)
    trainer.fit(zip(batches, learning_rates(steps), strict=False), min(2, os.cpu_count() or 1))
    ranges = input_ranges(trainer.average, embeddings, itertools.islice(batches, 9))
    graph = exported(trainer.average, ranges)
    return Weights(graph, lexicon, np.array(OPERATING_POINTS, np.float32))


def main() -> None:
    parser = argparse.ArgumentParser("python -m anonymization.training", description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the training sets, in JSON Lines")
    parser.add_argument("english", type=Path, help="the vocab folder of spaCy's en_core_web_lg")
    parser.add_argument("german", type=Path, help="the vocab folder of spaCy's de_core_news_lg")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--output", type=Path, default=BUNDLED)
    options = parser.parse_args()
    train(options.corpora, options.english, options.german, options.steps).write(options.output)


if __name__ == "__main__":
    main()
