"""Realistic stand-ins, for the `pseudonymize` action."""

import random
import re
import string
import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from anonymization.engine.mapping import Entry, Mapping
from anonymization.engine.vocabulary import is_common

if TYPE_CHECKING:
    from faker import Faker

_WORD = re.compile(r"[^\W_]+")
_TRIES = 30
_SHORTEST = 4
_faker_lock = threading.Lock()


@cache
def _faker() -> "Faker":
    from faker import Faker

    return Faker("en_GB", use_weighting=False)


class StandIns:
    """Invents stand-ins that share no telling word with the request or with each other."""

    def __init__(self, mapping: Mapping, texts: Iterable[str], seed: Callable[..., bytes]) -> None:
        self._mapping, self._seed = mapping, seed
        self._taken = {
            word for text in (*texts, *mapping.stand_ins) for word in _WORD.findall(text.lower())
        }

    def issue(self, value: str, entity_type: str, *, was_number: bool) -> str | None:
        """None when nothing fits; the value then gets a placeholder."""
        for attempt in range(_TRIES):
            stand_in = _invent(value, entity_type, self._seed("stand-in", value, str(attempt)))
            words = _WORD.findall(stand_in.lower())
            telling = words if entity_type == "PERSON" else sorted(words, key=len)[-1:]
            if (
                telling
                and len(stand_in) >= _SHORTEST
                and _is_plain(stand_in)
                and not any(word in self._taken or is_common(word) for word in telling)
            ):
                self._taken.update(words)
                self._add(Entry(stand_in, value, entity_type, was_number))
                return stand_in
        return None

    def _add(self, entry: Entry) -> None:
        self._mapping.add(entry)
        stand_in, value, entity_type, _ = entry
        if entity_type == "PERSON" and " " in stand_in:
            # A model that is told of Ellie Pritchard goes on to write of Ms Pritchard.
            for invented, real in zip(stand_in.split(), _given_and_surname(value), strict=True):
                self._mapping.add(Entry(invented, real, entity_type))


def _given_and_surname(name: str) -> tuple[str, str]:
    """Of "Anna Meier" and of "Meier, Anna" alike."""
    before, _, after = (part.split() for part in name.partition(","))
    if len(before) == 1 and after:
        return after[0], before[0]
    words = before or after
    return words[0], words[-1]


def _is_plain(stand_in: str) -> bool:
    """Needs no escaping in JSON, and cannot be taken for a placeholder."""
    return stand_in.isascii() and stand_in.isprintable() and not set(stand_in) & set('[]"\\')


def _invent(value: str, entity_type: str, seed: bytes) -> str:
    with _faker_lock:
        fake = _faker()
        fake.seed_instance(seed)
        match entity_type:
            case "PERSON" if len(value.split()) > 1:
                return f"{fake.first_name()} {fake.last_name()}".replace("-", "")
            case "PERSON":
                return fake.last_name()
            case "ORGANIZATION":
                return f"{fake.last_name()}{fake.random_element(('tech', 'co', 'works', 'line'))}"
            case "LOCATION":
                return f"{fake.last_name()}{fake.city_suffix()}"
            case "ADDRESS":
                return f"{fake.building_number()} {fake.last_name()}{fake.city_suffix()} Road"
            case "EMAIL_ADDRESS":
                return f"{fake.last_name().lower()}{fake.random_int(1000, 9999)}@example.org"
            case "DATE_OF_BIRTH":
                return fake.date_of_birth(minimum_age=18).isoformat()
    return _same_shape(value, random.Random(seed))


def _same_shape(value: str, chance: random.Random) -> str:
    def like(character: str) -> str:
        if character.isdigit():
            return chance.choice(string.digits)
        letters = string.ascii_uppercase if character.isupper() else string.ascii_lowercase
        return chance.choice(letters) if character.isalpha() else character

    return "".join(map(like, value))
