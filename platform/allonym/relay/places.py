"""A spot in a request's JSON, with the path by which refusals and audit rows name it."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from anonymization.engine.document import Holder


class Place(NamedTuple):
    holder: Holder
    slot: Any
    path: str

    @property
    def value(self) -> Any:
        return self.holder[self.slot]

    def items(self) -> Iterator["Place"]:
        return (Place(self.value, i, f"{self.path}[{i}]") for i in range(len(self.value)))

    def members(self, known: Collection[str]) -> Iterator["Place"]:
        """A key that the caller chose is shown by its position."""
        for position, key in enumerate(self.value):
            name = key if key in known else f"#{position}"
            yield Place(self.value, key, f"{self.path}.{name}" if self.path else name)
