"""Source code and interface texts of installed packages: text that names nobody."""

import gettext
import random
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from anonymization.training.examples import Example, Stretch

PACKAGES = (
    "asyncio logging http sqlite3 json unittest concurrent django rest_framework celery aiohttp "
    "redis yaml uvicorn onnx huggingface_hub jinja2 click"
)
SUFFIXES = {".py", ".js", ".css", ".html", ".h", ".json", ".md", ".txt", ".proto", ".cc"}
CREDIT = re.compile(
    r"author|copyright|\(c\)|©|thanks|credit|contribut|maintain|written by|licen[cs]e|\w@\w|et al",
    re.IGNORECASE,
)


def source_excerpts(rng: random.Random) -> Iterator[Example]:
    """Endless, and even across packages and kinds of file."""
    groups: dict[tuple[str, str], list[Path]] = {}
    for package in PACKAGES.split():
        for path in sorted(_folder(package).rglob("*")):
            foreign = {"locale", "i18n", "vendor", "test"} & set(path.parts)
            if path.suffix in SUFFIXES and not foreign and 2000 < path.stat().st_size < 200_000:
                groups.setdefault((package, path.suffix), []).append(path)
    kinds = list(groups.values())
    while True:
        path = rng.choice(rng.choices(kinds, [len(paths) ** 0.5 for paths in kinds])[0])
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
        first = rng.randrange(len(lines))
        excerpt = "\n".join(lines[first : first + rng.randint(2, 14)])[:600]
        if not CREDIT.search(excerpt):
            yield [Stretch(excerpt)]


def interface_texts(language: str) -> list[str]:
    """Django's messages in one language: labels, errors and help texts."""
    texts = []
    for package in ("django", "rest_framework"):
        for path in sorted(_folder(package).rglob(f"locale/{language}/LC_MESSAGES/*.mo")):
            with path.open("rb") as file:
                catalog = vars(gettext.GNUTranslations(file))["_catalog"]
            texts += [text for key, text in catalog.items() if key]
    return texts


def _folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    return Path(spec.origin).parent
