"""National identity numbers, which have a shape of their own."""

from collections.abc import Callable

from presidio_analyzer import predefined_recognizers as presidio
from stdnum.ch import ssn as ahv
from stdnum.de import idnr
from stdnum.fr import nir
from stdnum.gb import nhs
from stdnum.it import codicefiscale
from stdnum.us import ssn

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    END,
    GAP,
    START,
)


def _labelled(
    entity_type: str, after: str, shape: str, check: Callable[[str], bool] | None, example: str
) -> Rule:
    """After its label the shape is enough: typing and scanning damage digits."""
    return Rule(
        f"{entity_type.lower()}_labelled",
        entity_type,
        rf"{GAP}(?P<value>{shape}){END}",
        score=0.95,
        after=after,
        check=check,
        doubted=0.86,
        examples=(example,),
        near_misses=(example.partition("⟦")[0] + "12",),
    )


def _spaced(count: int) -> str:
    return rf"\d(?:[ .-]?\d){{{count - 1}}}"


_NIR = r"[12][ .]?\d\d[ .]?[01]\d[ .]?(?:\d\d|2[AB])(?:[ .]?\d{3}){2}"
_FISCAL_CODE = r"[A-Z]{3} ?[A-Z]{3} ?[\dL-V]{2}[A-EHLMPRST][\dL-V]{2} ?[A-Z][\dL-V]{3} ?[A-Z]"

_Checked = (
    presidio.DeSocialSecurityRecognizer
    | presidio.DeHealthInsuranceRecognizer
    | presidio.UkDrivingLicenceRecognizer
)


def _from_presidio(name: str, recognizer: _Checked, text: str) -> Rule:
    """A number whose shape and checksum are proof enough without a label."""
    return Rule(
        name,
        "ID_NUMBER",
        recognizer.PATTERNS[0].regex,
        score=0.7,
        shapes=("000000A", "A000000"),
        reach=(9, 12),
        check=lambda value: recognizer.validate_result(value) is not False,
        examples=(f"It is ⟦{text}⟧.",),
        near_misses=(f"It is {text}77.",),
    )


RULES = (
    Rule(
        "us_ssn",
        "US_SSN",
        rf"{START}(?<!\d )\d{{3}}([ -])\d\d\1\d{{4}}{END}(?! \d)",
        digits=9,
        check=lambda value: ssn.is_valid(value.replace(" ", "-")),
        doubted=0.45,
        examples=("It is ⟦536-90-4399⟧.", "⟦900-12-3456⟧"),
        near_misses=("536904399", "1-536-90-4399", "536-90-43990"),
    ),
    _labelled(
        "US_SSN",
        "ssn, ss no, ss, social security, my social, itin",
        rf"{_spaced(9)}|[xX*]{{3}}-?[xX*]{{2}}-?\d{{4}}",
        ssn.is_valid,
        "my social security number is ⟦536904399⟧",
    ),
    Rule(
        "us_ssn_ending",
        "US_SSN",
        r"(?:(?: number)? (?:ends|ending) (?:in|with)|,? \(?last (?:four|4)(?: digits)?\)?:?"
        r"|(?<=(?i:last (?:four|4)(?: digits)? of )[\p{L} ]{3,30})(?: number)?(?: is| are|:)) "
        rf"(?P<value>\d{{4}}){END}",
        score=0.6,
        after="ssn, social, social security",
        examples=("My SSN ends in ⟦4399⟧.", "The last four of my social are ⟦4399⟧."),
        near_misses=("The social is 2024's big event",),
    ),
    Rule(
        "ch_ahv",
        "CH_AHV",
        rf"{START}756(?:[. -]?\d{{4}}){{2}}[. -]?\d\d{END}",
        score=1.0,
        digits=13,
        check=ahv.is_valid,
        doubted=0.82,
        examples=("⟦756.9217.0769.85⟧", "⟦7569217076985⟧", "mistyped ⟦756.9217.0769.84⟧"),
        near_misses=("757.9217.0769.85",),
    ),
    Rule(
        "fr_nir",
        "FR_NIR",
        rf"{START}{_NIR}[ ./|-]{{0,3}}\d\d{END}",
        score=0.95,
        digits=14,
        check=lambda value: nir.is_valid("".join(filter(str.isalnum, value))),
        examples=("⟦2 95 10 99 126 111 93⟧", "⟦253072B07300470⟧"),
        near_misses=("295109912611194",),
    ),
    _labelled(
        "FR_NIR",
        "nir, sécurité sociale, sécu, insee, carte vitale, numéro ss, n° ss",
        rf"{_NIR}(?:[ ./|-]{{0,3}}\d\d)?",
        nir.is_valid,
        "N° de sécurité sociale : ⟦2 95 10 99 126 111 94⟧",
    ),
    Rule(
        "de_tax_id",
        "DE_TAX_ID",
        rf"{START}[1-9]\d ?\d{{3}} ?\d{{3}} ?\d{{3}}{END}",
        score=0.7,
        digits=11,
        check=idnr.is_valid,
        examples=("⟦36 574 261 809⟧",),
        near_misses=("36 574 261 890",),
    ),
    _labelled(
        "DE_TAX_ID",
        "steuer id, steuer idnr, idnr, *identifikations nummer, *identifikations nr, tax id",
        _spaced(11),
        idnr.is_valid,
        "Steuer-ID: ⟦36574261890⟧",
    ),
    Rule(
        "it_fiscal_code",
        "IT_FISCAL_CODE",
        rf"(?i:\b{_FISCAL_CODE}\b)",
        score=1.0,
        shapes=("A00A", "a00a", "A 00A00"),
        reach=(12, 12),
        check=codicefiscale.is_valid,
        doubted=0.82,
        examples=("⟦RCCMNL83S18D969H⟧", "⟦rccmnl83s18d969h⟧", "mistyped ⟦RCC MNL 83S18 D969A⟧"),
        near_misses=("RCCMNL83Z18D969H", "ABCDEF12A34"),
    ),
    Rule(
        "uk_nino",
        "UK_NINO",
        rf"(?=[A-Z]{{2}}|[a-z]{{2}}\d){presidio.UkNinoRecognizer.PATTERNS[0].regex}"
        r"(?<![\w-]{10})(?!-\w)",
        shapes=("AA000000", "AA 000000", "AA 00 00 00", "AA00 00 00", "aa000000a"),
        check=lambda value: not set(value) <= set("0123456789abcdef"),
        examples=("⟦AB 12 34 56 C⟧", "⟦JG103759A⟧"),
        near_misses=("GB123456A", "AB123456E", "commit ab123456c"),
    ),
    _labelled(
        "UK_NINO",
        "nino, ni number, ni no, national insurance",
        r"[A-Za-z]{2}(?:[ -]?\d\d){3}(?:[ -]?[A-Za-z]\b)?",
        None,
        "NI number: ⟦QQ 12 34 56 C⟧",
    ),
    Rule(
        "uk_nhs",
        "UK_NHS",
        rf"{START}[4-79]\d\d \d{{3}} \d{{4}}{END}",
        score=0.75,
        digits=10,
        check=nhs.is_valid,
        examples=("⟦943 476 5919⟧",),
        near_misses=("943 476 5918", "9434765919"),
    ),
    _labelled("UK_NHS", "nhs, chi number", _spaced(10), nhs.is_valid, "NHS no. ⟦9434765918⟧"),
    _from_presidio("de_pension_number", presidio.DeSocialSecurityRecognizer(), "15070649C103"),
    _from_presidio("de_health_card", presidio.DeHealthInsuranceRecognizer(), "A123456780"),
    _from_presidio("uk_driving_licence", presidio.UkDrivingLicenceRecognizer(), "MORGA657054SM9IJ"),
    Rule(
        "machine_readable_zone",
        "ID_NUMBER",
        r"(?<![A-Z\d<])(?=[A-Z\d]{0,30}<)[A-Z\d][A-Z\d<]{29,43}(?![A-Z\d<])",
        shapes=("A<<", "0<<"),
        reach=(44, 44),
        examples=("⟦P<UTOVARGA<<INES<<<<<<<<<<<<<<<<<<<<<<<<<<<<⟧",),
        near_misses=("<<<<<<< HEAD", "MASK<<2"),
    ),
)
