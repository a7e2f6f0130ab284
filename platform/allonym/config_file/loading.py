"""From a file's bytes to plain values."""

from typing import IO, Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from allonym.config_file.sections import ConfigError


class _Constructor(SafeConstructor):
    """No key takes a date, and `api-version: 2024-10-21` is meant as text."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def load(file: IO[bytes]) -> Any:
    """YAML 1.2, of which JSON is a part. In it, `no` and `NO` are words, not false."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        document = yaml.load(file)
    except MarkedYAMLError as error:
        # The error's own text quotes the line, which may be a list entry or a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = "a key is there twice" if "duplicate" in str(error.problem) else error.problem
        raise ConfigError(f"Line {line} is not valid YAML: {cause}.") from None
    except YAMLError:
        raise ConfigError("The file is not UTF-8 text.") from None
    except (RecursionError, TypeError, ValueError):
        raise ConfigError(
            "The file is nested too deeply, or has a value that is no value."
        ) from None
    if document is None:
        raise ConfigError("The file is empty.")
    return document
