"""The part of the tagger that was not trained here: word-piece embeddings and their vocabulary."""

import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path

import numpy as np

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CHECKPOINT = "model.safetensors"
VOCABULARY, EMBEDDINGS = "sentencepiece.bpe.model", "embeddings.bin"
# A damaged table would not fail: it would quietly miss names.
CHECKSUMS = {VOCABULARY: 0xDE7A1F7E, EMBEDDINGS: 0xBD66B217}
WIDTH = 384
ROW = np.dtype([("scale", "<f4"), ("values", "i1", WIDTH)])


class ModelUnavailable(RuntimeError):
    pass


def model_folder() -> Path:
    """ALLONYM_MODEL_DIR, which is only read, or the user's cache, which is filled once."""
    if chosen := os.environ.get("ALLONYM_MODEL_DIR"):
        if not _filled(Path(chosen)):
            raise ModelUnavailable(
                f"ALLONYM_MODEL_DIR ({chosen}) lacks an intact {EMBEDDINGS} or {VOCABULARY}. "
                f"Fill it with: python -m anonymization.engine.tagger {chosen}"
            )
        return Path(chosen)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "allonym" / f"tagger-{REVISION[:12]}"
    fetch(folder)
    return folder


def fetch(folder: Path) -> None:
    """Fills a folder for ALLONYM_MODEL_DIR. Several processes may do so at once."""
    if _filled(folder):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        shutil.copyfile(download(VOCABULARY), Path(scratch, VOCABULARY))
        _write_embeddings(download(CHECKPOINT), Path(scratch, EMBEDDINGS))
        if not _filled(Path(scratch)):
            raise ModelUnavailable(f"The download of {REPOSITORY} is damaged. Delete it and retry.")
        for name in CHECKSUMS:
            Path(scratch, name).replace(folder / name)


def download(name: str) -> Path:
    # Imported here: a process that finds its folder filled never needs the hub's client.
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:
        raise ModelUnavailable(
            f"Could not download {name} of {REPOSITORY}. Without access to the model hub, set "
            "ALLONYM_MODEL_DIR to a folder filled by: python -m anonymization.engine.tagger FOLDER"
        ) from error


def _filled(folder: Path) -> bool:
    return all(
        (folder / name).is_file() and _checksum(folder / name) == expected
        for name, expected in CHECKSUMS.items()
    )


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _write_embeddings(checkpoint: Path, target: Path) -> None:
    """Eight bits a value, a slice at a time: a serving process has no room for the whole table."""
    with checkpoint.open("rb") as source, target.open("wb") as output:
        header = json.loads(source.read(int.from_bytes(source.read(8), "little")))
        tensor = header["embeddings.word_embeddings.weight"]
        count = tensor["shape"][0]
        source.seek(tensor["data_offsets"][0], os.SEEK_CUR)
        for first in range(0, count, 4096):
            rows = np.empty(min(4096, count - first), ROW)
            values = np.frombuffer(source.read(4 * WIDTH * len(rows)), "<f4").reshape(-1, WIDTH)
            rows["scale"] = np.maximum(np.abs(values).max(axis=1), 1e-9) / 127
            rows["values"] = np.round(values / rows["scale"][:, None])
            output.write(rows.tobytes())
