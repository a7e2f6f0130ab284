"""What leaks and what is masked needlessly, through /v1/detect, beside Presidio.

CORPORA is a folder whose dev/ holds labelled JSON Lines files. PRESIDIO_PYTHON is the interpreter
of an environment with presidio-analyzer and the spaCy models in peer/presidio_finds.py.
"""

import argparse
import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import uvloop
import yaml

from anonymization.engine.finds import Find
from anonymization.evaluation.documents import Document
from anonymization.evaluation.readers.json_lines import document_from_json
from anonymization.evaluation.scoring import GROUPS, score
from anonymization.evaluation.tally import PLAIN_WORDS, Tally
from benchmarks.rig import harmless
from benchmarks.rig.client import Client, Endpoint
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import scratch_folder
from benchmarks.rig.prompts import corpora
from benchmarks.rig.report import heading, row

Detect = Callable[[Sequence[str]], list[list[Find]]]
Tallies = dict[str, Tally]

# The corpora label countries and well-known firms too, which the default policy lets through.
POLICIES = {"labels": {"allow_presets": ["labels"]}, "default": {}}
SUBJECTS = (*GROUPS, PLAIN_WORDS)


@contextlib.contextmanager
def detectors() -> Iterator[dict[str, Detect]]:
    """A running server's /v1/detect under each policy."""
    with scratch_folder() as folder:
        installation = Installation(folder)
        projects = [{"slug": slug, "policy": policy} for slug, policy in POLICIES.items()]
        tenants = [{"slug": "acme", "name": "Acme", "projects": projects}]
        (folder / "allonym.yaml").write_text(yaml.safe_dump({"tenants": tenants}))
        installation.run("apply", "allonym.yaml")
        keys = {slug: installation.key(f"acme/{slug}") for slug in POLICIES}
        with installation.server() as server:
            yield {slug: _detector(Endpoint(server.port, key)) for slug, key in keys.items()}


def _detector(endpoint: Endpoint) -> Detect:
    async def ask(texts: Sequence[str]) -> list[list[Find]]:
        with contextlib.closing(Client(endpoint)) as client:
            replies = [await client.post("/v1/detect", {"text": text}) for text in texts]
        return [
            [Find(e["start"], e["end"], e["type"], e["score"], "") for e in entities]
            for entities in (reply.require_success().json()["entities"] for reply in replies)
        ]

    return lambda texts: uvloop.run(ask(texts))


def presidio_finds(python: str, documents: Sequence[Document]) -> list[list[Find]]:
    script = Path(__file__).parent / "peer" / "presidio_finds.py"
    lines = "".join(json.dumps([d.language, d.text]) + "\n" for d in documents)
    environment = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    output = subprocess.check_output([python, script], input=lines, text=True, env=environment)
    return [
        [Find._make([*find, "presidio"]) for find in json.loads(line)]
        for line in output.splitlines()
    ]


def read(folder: Path) -> list[Document]:
    """Each document is named after its file."""
    return [
        document_from_json(json.loads(line), path.stem)._replace(name=path.stem)
        for path in sorted(folder.glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]


def tallies(documents: Sequence[Document], finds: Sequence[list[Find]]) -> Tallies:
    """The counts for all documents, for each language and for each file."""
    languages = sorted({document.language for document in documents})
    sums = {part: Tally() for part in ("all", *languages, *(d.name for d in documents))}
    for document, found in zip(documents, finds, strict=True):
        tally = score(document, found).tally
        for part in ("all", document.language, document.name):
            sums[part].update(tally)
    return sums


def _percent(tally: Tally, subject: str) -> str:
    rate = tally.rate(subject)
    return f"{rate.value:.{2 if subject == PLAIN_WORDS else 1}%}" if rate else "–"


def _cell(ours: Tallies, theirs: Tallies | None, part: str, subject: str) -> str:
    """Our rate, Presidio's, and how many mentions they are of."""
    rate = ours[part].rate(subject)
    if not rate:
        return "–"
    both = " / ".join(_percent(side[part], subject) for side in (ours, theirs) if side)
    return both if subject == PLAIN_WORDS else f"{both} of {rate.of:,}"


def report_leaks(documents: Sequence[Document], detect: dict[str, Detect], python: str) -> None:
    texts = [document.text for document in documents]
    ours = tallies(documents, detect["labels"](texts))
    theirs = tallies(documents, presidio_finds(python, documents)) if python else None
    print("\nAllonym / Presidio" if theirs else "\nAllonym (set PRESIDIO_PYTHON for Presidio)")
    heading("Texts", *(f"{group.capitalize()} leaked" for group in GROUPS), "Over-masked")
    for part in ours:
        row(part, *(_cell(ours, theirs, part, subject) for subject in SUBJECTS))
    parts = ["all", *ours["all"].languages()]
    heading("Type leaked", *parts)
    for name in (name for names in GROUPS.values() for name in names if ours["all"].rate(name)):
        row(name, *(_cell(ours, theirs, part, name) for part in parts))
    default = tallies(documents, detect["default"](texts))["all"]
    heading("Default policy", "Persons leaked", "Over-masked")
    row("all", _percent(default, "persons"), _percent(default, PLAIN_WORDS))


def report_technical(detect: Detect) -> None:
    heading("No personal data", "Words", "Masked, as any type")
    counts = {
        kind: harmless.masked_words(texts, detect(texts))
        for kind, texts in harmless.technical_texts().items()
    }
    counts["all"] = sum(c[0] for c in counts.values()), sum(c[1] for c in counts.values())
    for kind, (masked, words) in counts.items():
        row(kind, f"{words:,}", f"{masked / words:.2%}")


def report_questions(detect: Detect, name: str) -> None:
    questions = harmless.questions(name)
    found = detect([question.text for question in questions])
    lost = [question.lost_terms(finds) for question, finds in zip(questions, found, strict=True)]
    print(f"\n{name}: every term survives in {lost.count([])} of {len(questions)}.")
    print("Masked:", ", ".join(term for terms in lost for term in terms) or "none")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="labelled files; default CORPORA/dev")
    folder = parser.parse_args().folder or corpora() / "dev"
    documents = read(folder)
    if not documents:
        parser.error(f"There is no .jsonl file in {folder}.")
    with detectors() as detect:
        report_leaks(documents, detect, os.environ.get("PRESIDIO_PYTHON", ""))
        report_technical(detect["default"])
        for name in ("questions.txt", "unseen_questions.txt"):
            report_questions(detect["default"], name)


if __name__ == "__main__":
    main()
