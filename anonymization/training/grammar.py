r"""Generates labelled text from the files in templates/.

    == name         starts a section; each line, or part of a line between bars, is one choice
    == name L       the same, and whatever the section gives is one name with that label
    $name           a choice from a section, or a value; $Name adds a capital; $name+ gives several
    {a|b|}          a choice in place
    <P:text>        a name, with a label from LABELS
    \n \t \{ \|     a line break, a tab, and literal signs; ~ ends a $name, and ;; starts a comment

common.txt is read before each language's files, and sections of one name add up.
"""

import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from anonymization.training.examples import Example, Label, Stretch, text_of

TEMPLATES = Path(__file__).parent / "templates"
LABELS = {
    "P": Label.PERSON,
    "O": Label.ORGANIZATION,
    "L": Label.LOCATION,
    "S": Label.SITE,
    "M": Label.NO_PERSON,
    "B": Label.MAYBE_ORGANIZATION,
    "A": Label.ANY,
    "N": Label.OUTSIDE,
}
TOKEN = re.compile(r"\\.|\$[A-Za-z][a-z]*[+~]?|<[A-Z]:|[{|}>]|[^\\$<{|}>]+|.")
ESCAPES = {"n": "\n", "t": "\t"}


class Slot(NamedTuple):
    name: str


class Choice(NamedTuple):
    options: list[list["Part"]]
    label: Label | None = None


Part = str | Slot | Choice


class Grammar:
    def __init__(self, language: str, values: dict[str, Callable[[], str]], rng: random.Random):
        self._values, self._rng = values, rng
        self.sections: dict[str, Choice] = {}
        for path in (TEMPLATES / "common.txt", *sorted(TEMPLATES.glob(f"{language}*.txt"))):
            self._read(path.read_text(encoding="utf-8"))

    def generate(self, name: str) -> Example:
        return self._expand(Slot(name))

    def _read(self, source: str) -> None:
        for line in source.splitlines():
            if line.startswith("== "):
                _, name, *label = line.split()
                section = self.sections.setdefault(name, Choice([], *(LABELS[x] for x in label)))
            elif line and not line.startswith(";;"):
                section.options.extend(_options(iter(TOKEN.findall(line)), closing=None))

    def _expand(self, part: Part) -> Example:
        if isinstance(part, str):
            return [Stretch(part)]
        if isinstance(part, Choice):
            example = [s for inner in self._rng.choice(part.options) for s in self._expand(inner)]
            return example if part.label is None else [Stretch(text_of(example), part.label)]
        name = part.name.rstrip("+~").lower()
        example = []
        for _ in range(self._rng.randint(1, 4) if part.name.endswith("+") else 1):
            example += self._expand(self.sections.get(name) or self._values[name]())
        example = [stretch for stretch in example if stretch.text]
        if part.name[0].isupper() and example:
            text, label = example[0]
            example[0] = Stretch(text[0].upper() + text[1:], label)
        return example


def _options(tokens: Iterator[str], closing: str | None) -> list[list[Part]]:
    options: list[list[Part]] = [[]]
    for token in tokens:
        if token == closing:
            return options
        if token == "|":
            options.append([])
        elif token == "{":
            options[-1].append(Choice(_options(tokens, "}")))
        elif token[0] == "<" and len(token) == 3:
            options[-1].append(Choice(_options(tokens, ">"), LABELS[token[1]]))
        elif token[0] == "$" and len(token) > 1:
            options[-1].append(Slot(token[1:]))
        elif token[0] == "\\":
            options[-1].append(ESCAPES.get(token[1], token[1]))
        else:
            options[-1].append(token)
    if closing:
        raise ValueError(f"A template lacks a closing {closing} after {options[0]}")
    return options
