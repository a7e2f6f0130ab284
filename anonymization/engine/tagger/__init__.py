"""The bundled tagger: finds persons, organizations and locations in four languages."""

import os
import threading

from anonymization.engine.tagger.files import ModelUnavailable, fetch, model_folder
from anonymization.engine.tagger.spans import Tag
from anonymization.engine.tagger.tagger import Tagger
from anonymization.engine.tagger.weights import BUNDLED, Weights

__all__ = ["ModelUnavailable", "Tag", "Tagger", "fetch", "load_tagger"]

_loading = threading.Lock()
_loaded: dict[int, Tagger] = {}


def load_tagger() -> Tagger:
    """One per process, self-tested. A forked child loads its own: threads do not survive a fork."""
    with _loading:
        if os.getpid() not in _loaded:
            tagger = Tagger(Weights.read(BUNDLED), model_folder(), _threads())
            tagger.self_test()
            _loaded[os.getpid()] = tagger
        return _loaded[os.getpid()]


def _threads() -> int:
    if setting := os.environ.get("ALLONYM_TAGGER_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError("ALLONYM_TAGGER_THREADS must be a whole number, 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
