"""`python -m tests.fuzz TARGET [libFuzzer's options]`. A failing input lands in found/."""

import importlib
import os
import sys
from pathlib import Path

import atheris
import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
name, *options = sys.argv[1:]
with atheris.instrument_imports(include=["allonym.relay", "anonymization.engine"]):
    django.setup()
    target = importlib.import_module(f"tests.fuzz.{name}")

prefix = Path(__file__).parent / "found" / f"{name}-"
prefix.parent.mkdir(exist_ok=True)
atheris.Setup(
    [name, f"-artifact_prefix={prefix}", "-max_len=96", "-len_control=0", *options], target.check
)
atheris.Fuzz()
