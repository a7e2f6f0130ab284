"""The part of the tagger that was trained here, as one file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from anonymization.engine.tagger.lexicon import Lexicon

BUNDLED = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class Weights:
    graph: bytes
    lexicon: Lexicon
    # Per type, the chance of being a name that is reported as the default threshold.
    operating_points: NDArray[np.float32]

    @classmethod
    def read(cls, path: Path) -> "Weights":
        with np.load(path) as saved:
            keys = np.cumsum(saved["key_steps"], dtype=np.uint32)
            lexicon = Lexicon(keys, saved["traits"])
            return cls(saved["graph"].tobytes(), lexicon, saved["operating_points"])

    def write(self, path: Path) -> None:
        np.savez_compressed(
            path,
            graph=np.frombuffer(self.graph, np.uint8),
            key_steps=np.diff(self.lexicon.keys, prepend=np.uint32(0)),
            traits=self.lexicon.packed,
            operating_points=self.operating_points,
        )

    def digest(self) -> str:
        digest = hashlib.sha256(self.graph)
        for array in (self.lexicon.keys, self.lexicon.packed, self.operating_points):
            digest.update(array.data)
        return digest.hexdigest()[:16]
