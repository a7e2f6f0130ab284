"""GLiNER models, for labels that an operator types in. The library is imported on first use."""

import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.policy import Gliner
from anonymization.engine.recognizers.base import Recognizer

NAME = "gliner"
BATCH = 8
MAX_TOKENS = 512
MIN_TEXT_TOKENS = 64
LONGEST_WORD = 40

# GLiNER takes a run of unspaced script, or of base64, for one word that may not fit in a chunk.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_PIECES = regex.compile(rf"[{_UNSPACED}]|[^{_UNSPACED}]{{1,{LONGEST_WORD}}}")


class Word(NamedTuple):
    text: str
    start: int
    end: int


class Chunk(NamedTuple):
    text_index: int
    words: Sequence[Word]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the space-joined words lies in the original text."""
        starts = list(accumulate((len(word.text) + 1 for word in self.words), initial=0))
        first, last = (self.words[bisect_right(starts, at) - 1] for at in (start, end - 1))
        return first.start, last.end


class Model:
    """A loaded model. Its tokenizer keeps state, so one thread uses it at a time."""

    def __init__(self, name: str, revision: str) -> None:
        import_module("anonymization.engine.tagger")  # turns onnxruntime's telemetry off first
        from gliner import GLiNER

        try:
            loaded = GLiNER.from_pretrained(name, revision=revision or None, local_files_only=True)
        except OSError:
            loaded = GLiNER.from_pretrained(name, revision=revision or None)
        self._model: Any = loaded
        self._tokenizer = loaded.data_processor.transformer_tokenizer
        self._lock = threading.Lock()

    def chunks(self, text: str, labels: Sequence[str]) -> Iterator[Sequence[Word]]:
        """Overlapping runs of whole words, within both limits at which GLiNER would truncate."""
        config = self._model.config
        room = self._room(labels)
        words = list(self._words(text))
        # A word that the tokenizer drops, such as a control character, would shift the spans.
        sized = [
            pair
            for pair in zip(words, self._sizes([w.text for w in words]), strict=True)
            if pair[1]
        ]
        words = [word for word, _ in sized]
        used = list(accumulate((size for _, size in sized), initial=0))
        start = 0
        while start < len(words):
            end = min(bisect_right(used, used[start] + room) - 1, start + config.max_len)
            if end == start:
                raise DetectionError("A word is too long for the GLiNER model.")
            yield words[start:end]
            if end == len(words):
                return
            start = end - min(2 * config.max_width, (end - start) // 2)

    def predict(
        self, chunks: Sequence[Chunk], labels: Sequence[str], threshold: float
    ) -> list[list[dict[str, Any]]]:
        texts = [" ".join(word.text for word in chunk.words) for chunk in chunks]
        with self._lock:
            # Nested spans are kept: the engine masks their union.
            return list(
                self._model.inference(
                    texts, list(labels), threshold=threshold, flat_ner=False, batch_size=BATCH
                )
            )

    def _words(self, text: str) -> Iterator[Word]:
        for word, start, end in self._model.data_processor.words_splitter(text):
            if len(word) <= LONGEST_WORD:
                yield Word(word, start, end)
            else:
                for piece in _PIECES.finditer(text, start, end):
                    yield Word(piece.group(), *piece.span())

    def _sizes(self, words: Sequence[str]) -> list[int]:
        """How many tokens each word takes."""
        if not words:
            return []
        with self._lock:
            encoded = self._tokenizer(
                list(words), is_split_into_words=True, add_special_tokens=False, verbose=False
            )
        counts = Counter(encoded.word_ids())
        return [counts[position] for position in range(len(words))]

    def _room(self, labels: Sequence[str]) -> int:
        """The tokens left for text beside the labels, which share the model's input."""
        positions = getattr(self._model.config.encoder_config, "max_position_embeddings", 0)
        limit = min(self._tokenizer.model_max_length, positions or MAX_TOKENS, MAX_TOKENS)
        markers = len(labels) + 1 + self._tokenizer.num_special_tokens_to_add()
        room: int = limit - markers - sum(self._sizes(labels))
        if room < MIN_TEXT_TOKENS:
            raise DetectionError("The GLiNER labels leave no room for text; use fewer.")
        return room


_loader = ThreadPoolExecutor(1, thread_name_prefix="gliner-loader")
_loading = threading.Lock()
_models: dict[tuple[str, str], Future[Model]] = {}


def shared_model(name: str, revision: str, deadline: Deadline) -> Model:
    """The process's one copy. Loading outlasts a caller's deadline; a failed load is retried."""
    if find_spec("gliner") is None:
        raise DetectionError("GLiNER is not installed: install allonym[gliner].")
    with _loading:
        model = _models.get((name, revision))
        if model is None or (model.done() and model.exception()):
            model = _models[name, revision] = _loader.submit(Model, name, revision)
    seconds = deadline.remaining()
    try:
        return model.result(seconds)
    except Exception as error:
        state = "could not be loaded" if model.done() else "is still loading"
        raise DetectionError(f"The GLiNER model {state}.") from error


class GlinerRecognizer(Recognizer):
    def __init__(self, config: Gliner) -> None:
        super().__init__(NAME, set(config.labels.values()), f"{config.model}@{config.revision}")
        self._config = config

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        model = shared_model(self._config.model, self._config.revision, deadline)
        try:
            return self._read(model, texts, deadline)
        except DetectionError:
            raise
        except Exception as error:
            # The library's own message may quote the text.
            raise DetectionError(f"GLiNER failed ({type(error).__name__}).") from None

    def _read(self, model: Model, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        labels = list(self._config.labels)
        chunks: list[Chunk] = []
        for index, text in enumerate(texts):
            deadline.check()
            chunks += (Chunk(index, words) for words in model.chunks(text, labels))
        chunks.sort(key=lambda chunk: len(chunk.words))  # a batch is padded to its longest
        scores: list[dict[tuple[int, int, str], float]] = [{} for _ in texts]
        for first in range(0, len(chunks), BATCH):
            deadline.check()
            batch = chunks[first : first + BATCH]
            predicted = model.predict(batch, labels, self._config.threshold)
            for chunk, entities in zip(batch, predicted, strict=True):
                best = scores[chunk.text_index]
                for entity in entities:
                    entity_type = self._config.labels[entity["label"]]
                    key = (*chunk.span(entity["start"], entity["end"]), entity_type)
                    best[key] = max(best.get(key, 0.0), float(entity["score"]))
        return [[Find(*key, best[key], NAME) for key in sorted(best)] for best in scores]
