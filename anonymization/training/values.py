"""The names, words and numbers that fill the templates."""

import random
import string
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import wordfreq
from faker import Faker

from anonymization.engine.vocabulary import listed
from anonymization.training import gazetteer
from anonymization.training.gazetteer import LATIN, Names
from anonymization.training.lexicon import ENGLISH, GERMAN, Traits
from anonymization.training.topics import Topics

LOCALES = {
    "en": ["en_US", "en_US", "en_GB", "en_AU", "en_CA", "en_IE", "en_IN", "en_NZ"],
    "de": ["de_DE", "de_CH", "de_AT"],
    "fr": ["fr_FR", "fr_FR", "fr_CH", "fr_CA"],
    "it": ["it_IT"],
}
COUNTRIES = {"en": "US GB AU CA IE NZ", "de": "DE AT CH", "fr": "FR BE CH LU", "it": "IT CH"}
ABROAD = (
    "cs_CZ da_DK de_CH de_DE en_GB en_US es_ES es_MX fi_FI fr_FR hr_HR hu_HU id_ID it_IT nl_BE "
    "nl_NL no_NO pl_PL pt_BR pt_PT ro_RO sk_SK sl_SI sv_SE"
)
FAKED = ("street_address", "street_name", "postcode", "city", "country", "job", "phone_number")


@cache
def _faked(locale: str, kind: str) -> list[str]:
    faker = Faker(locale)
    faker.seed_instance(0)
    made = []
    for _ in range(1500 if kind.startswith("street") else 400):
        with suppress(AttributeError):
            made.append(" ".join(getattr(faker, kind)().split()))
    return made


class Words:
    """Words that the lexicon is sure about, by what they are."""

    def __init__(self, traits: Traits) -> None:
        def sure(kind: int, least: int) -> list[str]:
            return [
                word.title()
                for word, row in traits.items()
                if max(row[ENGLISH + kind], row[GERMAN + kind]) >= least
                and row[ENGLISH] <= row[ENGLISH + 1]
                and row[GERMAN] <= row[GERMAN + 1]
            ]

        def plain(word: str) -> bool:
            row = traits.get(word)
            return row is not None and len(word) > 2 and max(row[2:5] + row[7:10] + row[11:]) <= 2

        self.persons, self.places = sure(2, 11), sure(4, 12)
        self.common = {
            language: list(filter(plain, wordfreq.top_n_list(language, size, "large")[300:]))
            for language, size in (("en", 90_000), ("de", 150_000), ("fr", 20_000), ("it", 20_000))
        }
        self.common["en"] = [w for w in self.common["en"] if traits[w][0] >= max(traits[w][1], 1)]
        self.common["de"] = [
            word.title() if traits[word][GERMAN + 1] > traits[word][GERMAN] else word
            for word in self.common["de"]
            if max(traits[word][GERMAN : GERMAN + 2])
        ]


class Values:
    def __init__(self, language: str, words: Words, topics: Topics, rng: random.Random) -> None:
        self._language, self._words, self._topics, self._rng = language, words, topics, rng
        everywhere = gazetteer.names_by_locale()
        self._home = [names for locale, names in everywhere.items() if locale[:2] == language]
        self._latin = [names for names in everywhere.values() if LATIN.fullmatch(names.given[9])]
        self._scripts = [names for names in everywhere.values() if names not in self._latin]
        towns = gazetteer.towns()
        self._towns = (
            [town.name for town in towns if town.country in COUNTRIES[language].split()],
            [town.name for town in towns if town.population > 100_000],
            [town.name for town in towns],
            words.places,
        )

    def slots(self) -> dict[str, Callable[[], str]]:
        rng = self._rng
        technology = listed("technology")
        medical = "medical-de" if self._language == "de" else "medical-en"
        return {
            "givenname": partial(self._name, 0),
            "familyname": partial(self._name, 1),
            "othername": lambda: " ".join(map(rng.choice, rng.choice(self._scripts))),
            "plaingiven": lambda: _ascii(self._name(0)),
            "plainfamily": lambda: _ascii(self._name(1)),
            "townname": self._town,
            "firmname": lambda: rng.choice(self._topics["firmname"]),
            "listedfirm": lambda: rng.choice(gazetteer.manufacturers()),
            "bankname": lambda: rng.choice(gazetteer.banks()),
            "medical": lambda: rng.choice(self._topics[medical]),
            "clipped": lambda: rng.choice(self._topics[medical])[: rng.randint(3, 8)] + ".",
            "program": lambda: _ascii(rng.choice(self._topics["techname"])),
            "listedtech": lambda: rng.choice(technology),
            "constant": lambda: self._frequent(self._words.common["en"][:12_000]).upper(),
            "medicalshort": lambda: rng.choice(self._topics["medicalshort"]),
            "techname": lambda: rng.choice(self._topics["techname"]),
            "coined": self._coined,
            "word": self._word,
            "enword": lambda: self._frequent(self._words.common["en"][:12_000]),
            "letter": lambda: rng.choice(string.ascii_uppercase),
            "digit": lambda: rng.choice(string.digits),
            "num": lambda: str(int(10 ** rng.uniform(0, 2.3))),
            "big": lambda: str(int(10 ** rng.uniform(2, 7))),
            "day": lambda: f"{rng.randint(1, 28):02}",
            "mm": lambda: f"{rng.randint(1, 12):02}",
            "year": lambda: str(rng.randint(1930, 2030)),
            "hex": lambda: rng.randbytes(rng.choice((2, 4, 4, 6))).hex(),
            "token": lambda: "".join(rng.choices(string.ascii_letters + string.digits, k=14)),
            **{kind.replace("_", ""): partial(self._fake, kind) for kind in FAKED},
        }

    def _name(self, part: int) -> str:
        rng, draw = self._rng, self._rng.random()
        names: Names = rng.choice(self._home if rng.random() < 0.5 else self._latin)
        if draw < (0.25 if part else 0.1):
            return rng.choice(self._words.persons)
        if draw > 0.9:
            return self._spliced(names[part])
        name = rng.choice(names[part])
        return name.title() if name.isupper() else name

    def _spliced(self, names: list[str]) -> str:
        """A word that no list holds."""
        head, tail = self._rng.choice(names), self._rng.choice(names)
        return (head[: len(head) // 2 + 1] + tail[len(tail) // 2 :]).title()

    def _coined(self) -> str:
        common = self._words.common
        sources = (gazetteer.manufacturers(), self._topics["firmname"], common["en"], common["it"])
        return self._spliced(self._rng.choice(sources)).split()[0]

    def _town(self) -> str:
        towns = self._rng.choices(self._towns, (5, 2, 2, 1))[0]
        return self._spliced(towns) if self._rng.random() < 0.08 else self._rng.choice(towns)

    def _word(self) -> str:
        return self._frequent(self._words.common[self._language])

    def _frequent(self, words: list[str]) -> str:
        return words[int(len(words) * self._rng.random() ** 2.5)]

    def _fake(self, kind: str) -> str:
        abroad = kind not in ("country", "job") and self._rng.random() < 0.35
        locale = self._rng.choice(ABROAD.split() if abroad else LOCALES[self._language])
        return self._rng.choice(_faked(locale, kind) or _faked("en_US", kind))


def _ascii(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower())
    return "".join(letter for letter in letters if letter in string.ascii_lowercase) or "kim"
