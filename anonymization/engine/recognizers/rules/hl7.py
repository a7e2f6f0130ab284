"""The patient's segment of an HL7 version 2 message, where a field's position is its label."""

from anonymization.engine.recognizers.rule import Rule

_REST = r"[^|~\r\n]{0,250}+"
_COMPONENT = r"(?P<value>[^|~^&\r\n]{2,100}+)"


def _fields(entity_type: str, numbers: tuple[int, ...], value: str, example: str) -> Rule:
    """`value` is matched at the start of each of these fields, and of each of their repeats."""
    repeats = rf"(?:(?:{value})?{_REST}~?){{1,5}}"
    fields = (rf"(?=(?:(?:\|[^|\r\n]{{0,500}}+){{{n - 1}}}\|{repeats})?)" for n in numbers)
    return Rule(
        f"hl7_{entity_type.lower()}",
        entity_type,
        r"(?<=\bPID)(?=\|\d{0,4}\|)" + "".join(fields),
        after="pid",
        examples=(example,),
        near_misses=("PID|USER|CPU|MEM|TIME|COMMAND",),
    )


RULES = (
    _fields("ID_NUMBER", (2, 3, 4, 18, 19, 20), _COMPONENT, "PID|1||⟦48213⟧^^^H^MR~⟦A77⟧^^^H^PI|"),
    _fields(
        "PERSON",
        (5, 6, 9),
        rf"{_COMPONENT}(?:\^{_COMPONENT}){{0,2}}",
        "PID|1||7||⟦BROOK⟧^⟦HOPE⟧^M|⟦LONG⟧",
    ),
    _fields("DATE_OF_BIRTH", (7,), r"(?P<value>\d{4,8})", "PID|1||7||A^B||⟦19840302⟧0000|F"),
    _fields(
        "ADDRESS",
        (11,),
        r"(?P<value>[^|~\r\n]{4,200}+)",
        "PID|1||7||A^B||1984|F|||⟦9 Tansy Row^^Au^OH^45402⟧|",
    ),
    _fields(
        "PHONE_NUMBER",
        (13, 14),
        r"(?:[^|~\d\r\n]{0,40}?)(?P<value>[(+]?\d[\d^() -]{5,24}(?<=\d))",
        "PID|1||7||A^B||1984|F|||||⟦9375550123⟧|^WPN^PH^^^⟦937^5550124⟧",
    ),
)
