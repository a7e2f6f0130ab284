"""Companies with a legal form, and the parties that a contract defines."""

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    CAPITALIZED,
    FIELD,
    FIELD_END,
    is_known,
    is_unusual,
    without_openers,
)
from anonymization.engine.trimming import legal_form_pattern
from anonymization.engine.vocabulary import spelling, words

_WORD = r"(?<![\w&.-]|\w['’](?!\p{Lu}))(?:\d{0,3}\p{Lu}[\w&'’-]{0,30}|(?:\p{Lu}\.){1,4})"
_NAME = (
    rf"{_WORD}(?:(?: &| \+|(?<=Bank|Company|Corporation|Society|House"
    rf"|Institute) of)? {_WORD}){{0,4}}"
)
_QUOTE = "[\"“”„«»'‘’]"
_DEFINES = (
    r"\((?i:(?:the|hereinafter|referred to as|nachfolgend|nachstehend|im folgenden|ci-après"
    r"|dénommée?"
    rf"|di seguito|der|die|le|la|il),? ){{0,4}}{_QUOTE} ?"
)
_PARTIES = """company, buyer, seller, purchaser, vendor, supplier, contractor, consultant, provider,
    customer, client, landlord, lessor, lessee, licensor, licensee, lender, borrower, guarantor,
    issuer, employer, distributor, adviser, advisor, fund, trust, bank, käuferin, verkäuferin,
    auftraggeber, auftraggeberin, auftragnehmer, auftragnehmerin, lieferant, gesellschaft, société,
    prestataire, fournisseur, società, fornitore, committente"""


def _own_name(value: str) -> str:
    name = without_openers(value)
    key = spelling(name)
    return "" if key in words("labels") or key in words("code") else name


RULES = (
    Rule(
        "company",
        "ORGANIZATION",
        rf"(?<=(?P<value>{_NAME}),? )(?!(?i:limited (?:to|liab|partn|warr|edit)|corporation tax))"
        rf"(?:{legal_form_pattern()})(?![\w-])",
        score=0.75,
        at="""inc, corp, corporation, ltd, limited, l.l.c, l.l.p, p.l.c, pllc, pty, pvt, pte, gmbh,
            ggmbh, mbh, kgaa, ohg, gbr, partg, s.a.r.l, sasu, eurl, selarl, s.r.l, srls, sagl,
            onlus, ltda, oyj""",
        cut=_own_name,
        examples=(
            "Please contact ⟦Blue Heron Logistics⟧ Ltd.",
            "Die Firma ⟦Brandt & Söhne⟧ GmbH liefert",
            "⟦Quill Holdings⟧, Inc.",
            "Wren Halloway of ⟦Larkmead Properties⟧ Ltd",
            "la ⟦Marchetti Costruzioni⟧ S.r.l.",
        ),
        near_misses=(
            "Eine GmbH gründen",
            "Delaware Limited Liability",
            "The Corporation",
            "An LLC",
        ),
    ),
    Rule(
        "company_with_short_form",
        "ORGANIZATION",
        rf"(?<=(?P<value>{_NAME}),? )(?:AG|KG|SE|UG|SA|SAS|SNC|SpA|Spa|BV|NV|(?<=, )LP|Co\."
        r"|(?:& |et )C(?:o|ie)"
        r"|e\. ?V\.|eG|S\.[pP]\.[Aa]|s\.p\.a|S\.A|[Ss]\.n\.c|[Ss]\.a\.s|[BN]\.V|L\.P|N\.A|P\.C)"
        r"(?![\w-])",
        score=0.65,
        at="a.g, kg, se, ug, s.a, s.a.s, s.n.c, s.p.a, b.v, n.v, l.p, co, et cie, e.v, eg, n.a, "
        "p.c",
        cut=_own_name,
        check=is_unusual,
        examples=("bei der ⟦Espedal Treuhand⟧ AG", "⟦Duvoir Frères⟧ S.A."),
        near_misses=("Die AG haftet", "Gewicht 80 KG", "Java SE", "Hotel Spa"),
    ),
    Rule(
        "defined_party",
        "ORGANIZATION",
        rf"(?<=(?P<value>{_NAME})(?:, an? [\w ]{{3,50}})? {_DEFINES})\p{{L}}{{4,20}} ?{_QUOTE}",
        score=0.45,
        at=_PARTIES,
        cut=_own_name,
        check=lambda value: not is_known(value),
        examples=('between ⟦Northern Light Foods⟧, a Delaware corporation (the "Supplier"), and',),
        near_misses=('This Agreement (the "Agreement")', 'a party (the "Supplier")'),
    ),
    Rule(
        "defined_short_name",
        "ORGANIZATION",
        rf"\.?(?:,? an? [\w ]{{3,50}})?,? {_DEFINES}"
        rf"(?P<value>{CAPITALIZED}(?: {CAPITALIZED}){{0,2}})(?= ?{_QUOTE})",
        score=0.65,
        after="inc, corp, corporation, ltd, limited, l.l.c, l.l.p, l.p, plc, gmbh, ag, s.a, "
        "s.r.l, s.p.a",
        check=is_unusual,
        examples=('⟦Quill Holdings⟧ Inc. ("⟦QHI⟧")',),
        near_misses=('a corporation (the "Buyer")',),
    ),
    Rule(
        "company_field",
        "ORGANIZATION",
        rf"{FIELD}(?P<value>[\p{{Lu}}\d][\w&'’-]{{1,30}}+"
        rf"(?: (?:& )?[\w&'’-]{{1,30}}+){{0,4}}){FIELD_END}",
        score=0.6,
        after="""company, company name, employer, organization, organisation, business name, firma,
            firmenname, arbeitgeber, unternehmen, société, entreprise, employeur, raison sociale,
            azienda, ditta, ragione sociale, datore di lavoro""",
        cut=_own_name,
        check=lambda value: not value.isdecimal() and (value.istitle() or is_unusual(value)),
        examples=("Employer: ⟦Blue Heron⟧", '{"company": "⟦Tansy Labs⟧"}'),
        near_misses=("company: Optional[str]", "Company: None"),
    ),
)
