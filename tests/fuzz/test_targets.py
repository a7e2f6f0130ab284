"""Replays what the fuzzer has found, and keeps its targets working."""

import importlib
import random
from pathlib import Path

import pytest

FOUND = sorted(Path(__file__).parent.glob("found/*"))


def check(target, data):
    importlib.import_module(f"tests.fuzz.{target}").check(data)


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.name)
def test_an_input_that_once_failed(path):
    check(path.name.partition("-")[0], path.read_bytes())


@pytest.mark.parametrize("target", ["sse", "document", "restorer"])
def test_random_inputs(target):
    chance = random.Random(0)
    alphabet = [*range(5), *b" " * 10, *range(128, 256)]
    for _ in range(200):
        check(target, bytes(chance.choices(alphabet, k=chance.randrange(32))))
