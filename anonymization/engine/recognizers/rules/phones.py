"""Phone numbers. A pattern proposes, and only then is the slower `phonenumbers` asked."""

import re
from functools import lru_cache

import phonenumbers

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    END,
    GAP,
    SOON_A_DIGIT,
    START,
    combined,
    digits,
    is_date,
)

_EXTENSION = r"(?:,? ?(?i:x|ext\.?|extension|poste|int\.|DW) ?\d{1,6})?"
_GROUPS = r"(?:(?:[ .]| ?[/-] ?)?(?:\(\d{1,5}\)|\d{1,15}+)){1,8}"
_ANY = rf"(?P<value>(?:\(\+?\d{{1,5}}\)|\+ ?\d|\d){_GROUPS}{_EXTENSION})(?<!\)){END}"
_AT = (
    r"(?i:at|on|to|me|us|back|number|unter|unter der|an|über|nummer|au|le|sur|numéro|al|allo|il"
    r"|numero)"
)
_LAST_GROUP = re.compile(r"[ ./-]+\d+$")


@lru_cache(maxsize=4096)
def _is_valid_shape(number: str, region: str | None) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False


def _is_valid(value: str, *regions: str | None) -> bool:
    # Validity hardly depends on the last digits, and without them the cache holds no one's number.
    number = re.sub(r"\(0\)|[^\d+]", "", re.split("[a-zA-Z]", value)[0])[:-4] + "1234"
    return any(_is_valid_shape(number, region) for region in regions)


def _is_international(value: str) -> bool:
    return _is_valid(re.sub(r"^\(?00", "+", value), None)


def _is_national(value: str) -> bool:
    return not is_date(value) and _is_valid(value, "DE", "CH", "GB", "FR", "IT", "AT")


def _could_be_dialled(value: str, fewest: int = 6) -> bool:
    return len(digits(value)) >= fewest and not is_date(value)


def _is_to_be_called(value: str) -> bool:
    return _could_be_dialled(value, 7) and not re.fullmatch(
        r"\d+\.\d+|\d{1,3}(\.\d{1,3}){3}", value
    )


def _without_next_number(value: str) -> str:
    """In "+41 44 668 18 00 24 hours" the 24 is no part of the number."""
    shorter = _LAST_GROUP.sub("", value)
    if " " in value[len(shorter) :] and not _is_international(value) and _is_international(shorter):
        return shorter
    return value


RULES = (
    Rule(
        "phone_international",
        "PHONE_NUMBER",
        r"(?<![\d+]|\d[:.]\d\d )(?:\+ ?[1-9]\d{0,14}+|\(\+\d{1,3}\)|\+\(\d{1,3}\))"
        rf"(?!\.\d{{5,8}}\b)(?:{_GROUPS})?(?<!\)){_EXTENSION}(?<=(?:\d[^\d\n]{{0,12}}){{8}}){END}",
        score=0.9,
        digits=8,
        reach=(4, 20),
        cut=lambda value: _without_next_number(value) if len(digits(value)) >= 8 else "",
        check=_is_international,
        doubted=0.55,
        examples=(
            "Ring ⟦+44 7700 900417⟧",
            "⟦+41 (0)44 668 18 00⟧ 24 hours a day",
            "⟦+49 30 / 901820-12⟧.",
            "⟦(+39) 06 6988 4857⟧",
            "⟦+14155550132⟧",
            "⟦+1-415-555-0132 x204⟧",
        ),
        near_misses=("10:30:00 +0100", "x = +3.14159265", "2024+12345678"),
    ),
    Rule(
        "phone_with_exit_code",
        "PHONE_NUMBER",
        rf"{START}00(?!1\d) ?[1-9]\d{{0,14}}+(?:{_GROUPS})?{_EXTENSION}{END}",
        score=0.7,
        digits=10,
        reach=(1, 20),
        cut=_without_next_number,
        check=lambda value: (
            _is_international(value) or re.match(r"001([ .-])\d{3}\1\d{3}\1", value)
        ),
        examples=("⟦0041 79 555 01 23⟧", "⟦001-415-555-0132x77⟧"),
        near_misses=("0000 0000 0012", "0012345678"),
    ),
    Rule(
        "phone_national",
        "PHONE_NUMBER",
        rf"{START}(?:\(0[1-9]\d{{0,4}}\)|0[1-9]\d{{0,10}}+)"
        r"(?:(?:[ .]| ?[/-] ?|(?<=\)))\d{1,9}+){0,5}"
        rf"{_EXTENSION}{END}(?!:\d)",
        score=0.6,
        digits=9,
        reach=(1, 20),
        check=lambda value: 9 <= len(digits(value)) <= 14 and _is_national(value),
        examples=(
            "⟦020 7946 0958⟧",
            "⟦079 555 01 23⟧.",
            "⟦06.12.34.56.78⟧",
            "⟦(030) 901820-12⟧",
            "⟦0664/1234567⟧",
            "⟦07700900417⟧",
        ),
        near_misses=("01.02.2024 10:30", "0.123456789", "03/04/2024 12", "01 02 03"),
    ),
    Rule(
        "phone_north_american",
        "PHONE_NUMBER",
        rf"{START}(?:1[ .-])?(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]?|\d{{3}}[./-]\d{{3}}[.-]"
        rf"|(?<!\d )[2-9]\d\d \d{{3}}[ -](?!\d{{4}} \d))\d{{4}}{_EXTENSION}{END}",
        score=0.7,
        digits=10,
        reach=(1, 20),
        examples=("⟦(415) 555-0132⟧", "⟦415.555.0132 ext. 12⟧", "⟦1-800-555-0199⟧"),
        near_misses=("build 7712045", "1700000000", "128 256 512 1024 2048"),
    ),
    Rule(
        "phone_italian_mobile",
        "PHONE_NUMBER",
        rf"{START}(?<!\d )3[1-9]\d(?:[ ./-]|(?<=\b(?:al|dal|sul|è) \d{{3}}))"
        rf"(?:\d{{7}}|(?<= )\d{{6}}|\d{{3}} \d\d \d\d|\d{{4}} \d{{3}}"
        rf"|\d\d \d\d \d{{3}}){END}",
        score=0.6,
        digits=9,
        check=lambda value: _is_valid(value, "IT"),
        examples=("⟦347 1234567⟧", "ti scrivo dal ⟦3471234567⟧"),
        near_misses=("347 123 456 euro",),
    ),
    Rule(
        "phone_labelled",
        "PHONE_NUMBER",
        rf"(?!\p{{L}}){GAP}(?:\p{{L}}{{1,9}}\.?:? \(??)??{_ANY}",
        after="""*phone, *phones, *phone number, *phone no, tel, tel no, tel nr, ph, mob, mobile,
            mobile number, cell, cell number, fax, fax number, *fax nr, *fax nummer, landline,
            pager, desk, whatsapp, contact number, direct line, direct dial, hotline, msisdn,
            my number, her number, his number, telefax, *telefon, fon, mobil, handy, natel,
            festnetz, durchwahl, meine nummer, portable, fixe, télécopie, gsm, mon numéro, telefono,
            cellulare, recapito, mio numero, new number, your number, best number,
            callback, neue nummer, nouveau numéro, nuovo numero,"""
        + combined("*telefon, *ruf, handy, mobil, natel, mobilfunk, festnetz", "nummer, nr"),
        check=_could_be_dialled,
        examples=(
            "Tel.: ⟦668 18 00⟧",
            "phone2: ⟦5550136⟧",
            '{"phoneNumber": "⟦4155550132⟧"}',
            "Meine Handynummer lautet ⟦1715550123⟧.",
            "name,mobile,size\nAb,⟦4155550132⟧,1234567\nCd,⟦4155550133⟧,7654321",
            "| Fax | Total |\n|---|---|\n| ⟦55 50 13 24⟧ | 1234567 |",
        ),
        near_misses=("phone 2024-03-01", "iPhone 15 128", "a cell is 12"),
    ),
    Rule(
        "phone_to_call",
        "PHONE_NUMBER",
        rf"{SOON_A_DIGIT}(?:(?<!(?i:text|messages?|termin))"
        rf"|(?: [\p{{L}}'-]{{1,15}}+){{0,4}}? {_AT}):? \(??{_ANY}(?! ?(?:times|ms|bytes|[€$%]))",
        score=0.55,
        after="""call, calling, ring, dial, text me, reach me, reach her, reach him, reach us,
            reached at, reached on, contact, sms, text, message, messages, termin,
            terminvereinbarung, rückfragen, anrufen, ruf, rufen sie, erreichbar, erreichen, appeler,
            appelez, appelle, rappeler, joindre, joignable, chiama, chiamami, chiamare, contattare,
            contattarmi""",
        check=_is_to_be_called,
        examples=("Call me on ⟦555-0132⟧.", "chiamami al ⟦3471234567⟧"),
        near_misses=("the call took 1234567 ms", "call on 2024-03-01"),
    ),
    Rule(
        "phone_before_its_kind",
        "PHONE_NUMBER",
        rf"(?<={START}(?P<value>\(?\d[\d ().-]{{5,18}}\d)[ -]{{1,3}}\(?)\p{{L}}{{3,6}}"
        r"(?= {0,3}(?:[^\w :.-]|\.?$))",
        score=0.6,
        at="office, fax, mobile, cell, home, work, direct, phone",
        check=lambda value: _could_be_dialled(value, 7),
        examples=("⟦555 0132⟧ (office)",),
        near_misses=("2019-2024 (office)",),
    ),
)
