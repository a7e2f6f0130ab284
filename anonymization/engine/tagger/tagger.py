"""Runs the network over texts of any length."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from anonymization.engine.tagger.encoding import CLOSE, FEATURES, OPEN, Encoder
from anonymization.engine.tagger.files import EMBEDDINGS, ROW, VOCABULARY
from anonymization.engine.tagger.spans import DEFAULT_THRESHOLD, Names, Tag
from anonymization.engine.tagger.weights import Weights
from anonymization.engine.tagger.windows import Block, Window, batches_of, rounds_of
from anonymization.engine.tagger.workers import Workers

# Unless this is set before its import, onnxruntime reports its use to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

CHECK_SECONDS = 0.02
SHORT_CHARACTERS = 500
MOST_THREADS_FOR_ONE = 4
KNOWN_ANSWERS = {
    "Yesterday Marianne Okafor moved to Lucerne.": [(10, 25, "PERSON"), (35, 42, "LOCATION")],
    "Please summarize the attached report in three sentences.": [],
}


class Tagger:
    def __init__(self, weights: Weights, folder: Path, threads: int) -> None:
        self.version = weights.digest()
        self._operating_points = weights.operating_points
        self._encoder = Encoder(folder / VOCABULARY, weights.lexicon)
        self._embeddings = np.asarray(np.memmap(folder / EMBEDDINGS, ROW, "r"))
        # Whole batches side by side use the cores better than one batch spread over them.
        self._session = _session(weights.graph, 1)
        self._workers = Workers(threads)
        # But a short text that has the cores to itself is answered sooner by several.
        spread = min(threads, MOST_THREADS_FOR_ONE)
        self._idle_session = _session(weights.graph, spread) if spread > 1 else self._session
        self._callers: set[int] = set()

    def tag(
        self, texts: Sequence[str], check: Callable[[], None] = lambda: None
    ) -> list[list[Tag]]:
        """Blocks until every text is read. When `check` raises, the remaining work is dropped."""
        names = {
            text: Names(text, self._operating_points)
            for text in texts
            if any(map(str.isalpha, text))
        }
        self._callers.add(threading.get_ident())
        try:
            for block in self._read(list(names), check):
                names[block.text].read(block)
        finally:
            self._callers.discard(threading.get_ident())
        return [list(names[text].tags()) if text in names else [] for text in texts]

    def self_test(self) -> None:
        found = [
            [tag[:3] for tag in tags if tag.score >= DEFAULT_THRESHOLD]
            for tags in self.tag(list(KNOWN_ANSWERS))
        ]
        if found != list(KNOWN_ANSWERS.values()):
            raise RuntimeError("The tagger fails its self-test: its model files may be damaged.")

    def _read(self, texts: list[str], check: Callable[[], None]) -> Iterator[Block]:
        """Blocks with their outputs, in order. Later ones are encoded while earlier ones run."""
        size = sum(map(len, texts))
        if size <= SHORT_CHARACTERS:  # handing so little to another thread costs more than it saves
            for blocks in rounds_of(texts, self._encoder):
                for batch in batches_of(blocks):
                    check()
                    self._run(batch, alone=len(self._callers) == 1)
                yield from blocks
            return
        running: deque[tuple[list[Block], list[Future[None]]]] = deque()

        def oldest() -> list[Block]:
            for future in running[0][1]:
                check()
                while not wait([future], CHECK_SECONDS).done:
                    check()
                future.result()
            return running.popleft()[0]

        try:
            for blocks in rounds_of(texts, self._encoder):
                check()
                tasks = (partial(self._run, batch) for batch in batches_of(blocks))
                running.append((blocks, [self._workers.submit(task, size) for task in tasks]))
                if len(running) > 1 + self._workers.count // 4:
                    yield from oldest()
            while running:
                yield from oldest()
        finally:
            for _, futures in running:
                for future in futures:
                    future.cancel()

    def _run(self, windows: list[Window], *, alone: bool = False) -> None:
        ids = np.empty((len(windows), windows[0].length), np.int32)
        features = np.zeros((*ids.shape, FEATURES), np.int32)
        ids[:, 0], ids[:, -1] = OPEN, CLOSE
        for row, (block, read, _) in enumerate(windows):
            ids[row, 1:-1] = block.encoded.ids[read]
            features[row, 1:-1] = block.encoded.features[read]
        rows = self._embeddings[ids]
        embedded = rows["values"] * rows["scale"][..., None]
        session = self._idle_session if alone else self._session
        (outputs,) = session.run(None, {"embedded": embedded, "features": features})
        for row, (block, read, kept) in enumerate(windows):
            block.outputs[kept] = outputs[row, 1:][kept.start - read.start : kept.stop - read.start]


def _session(graph: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between texts
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    session.disable_fallback()
    session._model_bytes = None  # a copy of the weights, kept only for changing the provider
    return session
