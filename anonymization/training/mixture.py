"""The endless stream of examples that training reads: real, altered and generated."""

import random
import re
from collections.abc import Iterator

from anonymization.training import technical
from anonymization.training.examples import Example, Label, Stretch, text_of
from anonymization.training.grammar import Grammar
from anonymization.training.lexicon import ENGLISH, GERMAN, Traits
from anonymization.training.topics import Topics
from anonymization.training.values import LOCALES, Values, Words

# Shares of the characters read.
REAL = {
    "de-court-decisions": 2.5,
    "de-lowercase": 4,
    "de-news": 8,
    "en-echr-judgments": 3.5,
    "en-indian-judgments": 2,
    "en-loan-contracts": 1.2,
    "en-social": 3,
    "en-tweets": 5.5,
    "en-web": 3,
    "en-wikipedia": 3,
    "fr-echr-judgments": 2,
    "fr-lowercase": 1.5,
    "fr-newspapers": 3.5,
    "fr-novels": 2.5,
    "it-business-news": 3.5,
    "it-lowercase": 1.5,
    "it-senate": 1,
}
GENERATED = {"en": 11, "de": 8, "fr": 6, "it": 7}
PASSAGES = {"en": 6, "de": 4, "fr": 4, "it": 5}
QUESTIONS = {"en": 2, "de": 1.2, "fr": 1, "it": 1}
SOURCE_CODE, INTERFACE = 5, 0.7
SWAPPED_NAMES, NAMED_PRONOUNS = 0.5, 0.2
PRONOUNS = {
    "en": re.compile(r"\b([Hh]e|[Ss]he|him|someone|somebody)\b(?!['’])"),
    "de": re.compile(r"\b([Ee]r|ihn|ihm|jemand|man)\b"),
    "fr": re.compile(r"(?<![-'’])\b([Ee]lle|quelqu['’]un)\b(?!-)"),
    "it": re.compile(r"\b([Ll]ui|[Ll]ei|qualcuno|nessuno)\b"),
}
LETTERS = re.compile(r"([^\W\d_]+)")
PARTICLES = frozenset(
    {"de", "di", "du", "des", "del", "della", "von", "der", "of", "the", "and", "und", "et", "für"}
)


class Mixture:
    def __init__(
        self, corpora: dict[str, list[Example]], traits: Traits, topics: Topics, seed: int
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._corpora, self._traits = corpora, traits
        words = Words(traits)
        self._grammars = {
            language: Grammar(language, Values(language, words, topics, rng).slots(), rng)
            for language in LOCALES
        }
        self._organizations = sorted(
            {
                text
                for name in ("de-news", "en-web", "en-wikipedia", "it-business-news")
                for example in corpora[name]
                for text, label in example
                if label == Label.ORGANIZATION
            }
        )

    def __iter__(self) -> Iterator[Example]:
        sources = [
            *((self._real(name), share) for name, share in REAL.items()),
            *((self._generated(code, "document"), share) for code, share in GENERATED.items()),
            *((self._generated(code, "asked"), share) for code, share in QUESTIONS.items()),
            *((self._passages(language), share) for language, share in PASSAGES.items()),
            (map(self._doubted, technical.source_excerpts(self._rng)), SOURCE_CODE),
            (self._interface(), INTERFACE),
        ]
        read = [0.0] * len(sources)
        while True:
            behind = read.index(min(read))
            source, share = sources[behind]
            example = [stretch for stretch in next(source) if stretch.text]
            read[behind] += len(text_of(example)) / share
            if example:
                yield example

    def _real(self, name: str) -> Iterator[Example]:
        rng, language = self._rng, name[:2]
        passages = [passage for example in self._corpora[name] for passage in self._cut(example)]
        while True:
            rng.shuffle(passages)
            for passage in passages:
                if name.endswith("lowercase"):
                    passage = self._doubted(passage, any_case=True)
                    if rng.random() < 0.75:
                        passage = [self._recapitalized(stretch, language) for stretch in passage]
                passage = [
                    self._swapped(s, language) if rng.random() < SWAPPED_NAMES else s
                    for s in passage
                ]
                yield self._restyled([part for s in passage for part in self._named(s, language)])

    def _cut(self, example: Example) -> Iterator[Example]:
        """Passages that end with a sentence, from one short line to a full window."""
        passage: Example = []
        room = 0
        for text, label in example:
            for part in re.split(r"(?<=\n)|(?<=\w{4}[.!?] )", text) if label == 1 else [text]:
                if not passage:
                    room = self._rng.choice((20, 150, 300, 300, 600, 600))
                passage.append(Stretch(part, label))
                room -= len(part)
                if room < 0 and label == Label.OUTSIDE and re.search(r"\n$|\w{4}[.!?] $", part):
                    passage[-1] = Stretch(part.rstrip())
                    yield passage
                    passage = []
        if passage:
            yield passage

    def _generated(self, language: str, section: str) -> Iterator[Example]:
        while True:
            yield self._restyled(self._grammars[language].generate(section))

    def _passages(self, language: str) -> Iterator[Example]:
        while True:
            yield from map(self._restyled, self._cut(self._grammars[language].generate("passage")))

    def _interface(self) -> Iterator[Example]:
        texts = [technical.interface_texts(language) for language in ("de", "fr", "it")]
        while True:
            chosen = self._rng.sample(self._rng.choice(texts), self._rng.randint(1, 5))
            yield self._doubted([Stretch("\n".join(chosen))])

    def _swapped(self, stretch: Stretch, language: str) -> Stretch:
        text, label = stretch
        rng, grammar = self._rng, self._grammars[language]
        if label == Label.PERSON and len(text) > 2:
            new = text_of(
                grammar.generate("full" if " " in text else rng.choice(("first", "last")))
            )
        elif label == Label.LOCATION and rng.random() < 0.6:
            new = text_of(grammar.generate(rng.choice(("town", "town", "place"))))
        elif label == Label.ORGANIZATION and rng.random() < 0.7:
            kind = rng.choice(("firm", "firm", "institution", "acronym", None, None))
            new = text_of(grammar.generate(kind)) if kind else rng.choice(self._organizations)
        else:
            return stretch
        return Stretch(new.lower() if text.islower() else new, label)

    def _named(self, stretch: Stretch, language: str) -> Example:
        """Puts names in place of some pronouns, and so into sentences that no template has."""
        if stretch.label != Label.OUTSIDE:
            return [stretch]
        result = []
        for index, part in enumerate(PRONOUNS[language].split(stretch.text)):
            if index % 2 and self._rng.random() < NAMED_PRONOUNS:
                result += self._grammars[language].generate(self._rng.choice(("first", "name")))
            else:
                result.append(Stretch(part))
        return result

    def _doubted(self, example: Example, any_case: bool = False) -> Example:
        """Takes likely names out of the loss, in text where nobody has labelled them all."""
        result = []
        for stretch in example:
            if stretch.label != Label.OUTSIDE:
                result.append(stretch)
                continue
            for part in LETTERS.split(stretch.text):
                row = self._traits.get(part.lower()) if any_case or part.istitle() else None
                named = (
                    row is not None
                    and max(row[2:5] + row[7:10]) >= 7
                    and row[ENGLISH] <= row[ENGLISH + 1]
                    and row[GERMAN] <= row[GERMAN + 1]
                )
                result.append(Stretch(part, Label.ANY if named else Label.OUTSIDE))
        return result

    def _recapitalized(self, stretch: Stretch, language: str) -> Stretch:
        def cased(match: re.Match[str]) -> str:
            word = match[0]
            if stretch.label != Label.OUTSIDE:
                return word if match.start() and word in PARTICLES else word.title()
            row = self._traits.get(word)
            noun = language == "de" and (row is None or row[GERMAN + 1] > row[GERMAN])
            return word.title() if noun else word

        return Stretch(LETTERS.sub(cased, stretch.text), stretch.label)

    def _restyled(self, example: Example) -> Example:
        """The ways people really type: no capitals, only capitals, hard-wrapped, spaced out."""
        rng, draw = self._rng, self._rng.random()
        if draw < 0.08:
            return [Stretch(text.lower(), label) for text, label in example]
        if draw < 0.10:
            return [Stretch(text.upper(), label) for text, label in example]
        if draw < 0.11:
            return [Stretch(text.title(), label) for text, label in example]
        if draw < 0.14:
            return [Stretch(self._wrapped(text), label) for text, label in example]
        if draw < 0.16:
            return [
                Stretch(re.sub(r"([^\w\s])", r" \1 ", t).replace("  ", " "), x) for t, x in example
            ]
        if draw < 0.21:
            return [Stretch(text.replace("'", "’"), label) for text, label in example]
        return [
            self._recased(stretch)
            if not stretch.label & Label.OUTSIDE and rng.random() < 0.08
            else stretch
            for stretch in example
        ]

    def _wrapped(self, text: str) -> str:
        return re.sub(" ", lambda _: "\n" if self._rng.random() < 0.09 else " ", text)

    def _recased(self, stretch: Stretch) -> Stretch:
        text, label = stretch
        head, space, tail = text.rpartition(" ")
        forms = [text.lower(), text.upper()]
        if label == Label.PERSON:
            forms += [head + space + tail.upper(), f"{tail.upper()}{space}{head}"]
        return Stretch(self._rng.choice(forms), label)
