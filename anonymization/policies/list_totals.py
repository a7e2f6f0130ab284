"""The row of totals that a report prints below its list."""

import re
from collections.abc import Sequence
from decimal import Decimal

from anonymization.engine.vocabulary import spelling
from anonymization.tables import Row

_LABEL = (
    "(grand |sub)?totals?|sum|count|(gesamt|zwischen)?summe|gesamt(ergebnis)?|insgesamt|ergebnis"
    "|anzahl|total general|somme|totale( complessivo)?|somma"
)
_UNIT = (
    "chf|eur|usd|gbp|clients|customers|contacts|entries|records|rows|kunden|mandanten|kontakte"
    "|eintrage|datensatze|zeilen|lignes|clienti|righe"
)
_TOTALS = re.compile(rf"({_LABEL})( (\d+|{_UNIT}))*")
_AMOUNT = re.compile(r"(\d[\d'’.,\s]*?)(?:[.,](\d\d?))?(?![\d'’.,\s]*\d)")


def looks_like_totals(cells: Sequence[str]) -> bool:
    return bool(_TOTALS.fullmatch(spelling(" ".join(cells))))


def is_totals(row: Row, above: Sequence[Row]) -> bool:
    """Total and Somma are names too. So it must be set apart, or count or add up what is above."""
    number, cells = row
    amounts = {column: amount for column, cell in enumerate(cells) if (amount := _amount(cell))}
    if amounts and (number > above[-1][0] + 1 or ":" in "".join(cells)):
        return True
    return any(
        amount in (len(above), sum(_amount(each[n]) for _, each in above if n < len(each)))
        for n, amount in amounts.items()
    )


def _amount(cell: str) -> Decimal:
    """Of `CHF 1'200.50`, `1.200,5` and the like; 0 for a cell with no number."""
    found = _AMOUNT.search(cell[:40])
    return Decimal(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0")) if found else Decimal()
