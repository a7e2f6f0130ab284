"""Citations, court file numbers and a firm's matter numbers."""

import re
from functools import cache

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    CAPITALIZED,
    END,
    GAP,
    REFERENCE,
    START,
    combined,
    is_long_reference,
    is_reference,
    without_openers,
)

_PARTY_WORD = r"(?<![\w'’.-])(?:\p{Lu}[\w'’&-]{0,30}|(?:\p{Lu}[\p{Ll}'’]{0,5}\.){1,4})"
_JOINER = r"(?:,(?= (?:Inc|LLC|Ltd|L\.|N\.A))| (?:of|the|for|and|&|de|van|von|ex rel\.)){0,2} "
_PARTY = rf"{_PARTY_WORD}(?:{_JOINER}{_PARTY_WORD}){{0,7}}(?: et al\.)?"
_CAPTION = rf"(?<=(?P<lead>(?:{_PARTY} vs?\.? |In re |Ex parte ){_PARTY}[*_]?,? )?)"
_CITE = re.compile(r"\d+ (\D.*) \d+$")
_MONTHS = frozenset({"jan", "mar", "apr", "jun", "jul", "aug", "sep", "oct", "nov", "dec"})
_NOT_LAW = (
    r"(?<!(?i:regulation|directive|law|act|decree|loi|décret|règlement|legge"
    r"|\(E[A-Z]{1,2}\)) \S{2,4} ?)"
)
_APPLICATION = r"\d{3,5}/\d\d(?!\w|/\w)"


def _letters(reporter: str) -> str:
    return re.sub(r"[ .]", "", reporter)


@cache
def _reporters() -> frozenset[str]:
    import reporters_db  # 70 ms, which most processes never need

    return frozenset(map(_letters, [*reporters_db.EDITIONS, *reporters_db.VARIATIONS_ONLY]))


def _cites_a_reporter(value: str) -> bool:
    cite = _CITE.search(value[value.rfind(", ") + 1 :])
    if not cite or _letters(cite[1]).lower() in _MONTHS or cite[1] == "L.":  # an Italian law
        return False
    abbreviated = re.search(r"[.\d]|^(?:US|WL)$|LEXIS", cite[1]) or " v" in value
    return bool(abbreviated) and _letters(cite[1]) in _reporters()


def _from_first_party(value: str) -> str:
    return value if value.startswith(("In re ", "Ex parte ")) else without_openers(value) or value


# What a court has published: the `published_cases` allow preset lets these through.
PUBLISHED = (
    Rule(
        "reporter_citation",
        "CASE_NUMBER",
        r"(?<![\w§]|\d[,.]|§ )(?=\d{1,4} "
        rf"(?!Abs|Art|Nr)\p{{Lu}}[\w.&' ]{{0,30}}? \d)"
        rf"{_CAPTION}\d{{1,4}} \p{{Lu}}[\w.&' ]{{0,30}}? \d{{1,9}}\b",
        score=0.9,
        shapes=("0 A.", "0 Aa.", "0 Aaa.", "0 Aaaa.", "0 Aaaaa.", "0 AA 0", "0 A0a", "0 AA0a"),
        reach=(3, 34),
        cut=_from_first_party,
        check=_cites_a_reporter,
        examples=(
            "See ⟦Brown v. Board of Education, 347 U.S. 483⟧, 495 (1954).",
            "In ⟦Quill Holdings, Inc. v. Oakhurst, 512 F. Supp. 3d 1044⟧ (D. Or. 2021)",
            "⟦2021 WL 4482139⟧",
        ),
        near_misses=("42 U.S.C. 1983", "12 Mar. 2020", "29 C.F.R. 1910", "10 A.M. 12"),
    ),
    Rule(
        "neutral_citation",
        "CASE_NUMBER",
        rf"(?=[\[(]\d){_CAPTION}(?:\[\d{{4}}\] (?:\d )?|\(\d{{4}}\) \d\d? )"
        r"(?:[A-Z][A-Za-z]?[A-Z]{1,5}|All ER|Ch|Fam)(?: Civ| Crim)? \d{1,5}\b",
        score=0.9,
        shapes=("[0000] ", "(0000) 0"),
        reach=(0, 24),
        cut=_from_first_party,
        examples=("⟦Quill v Oakhurst [2019] EWCA Civ 1841⟧", "⟦[1932] AC 562⟧"),
        near_misses=("[2019] Annual 12", "[1234] 200"),
    ),
    Rule(
        "official_reports",
        "CASE_NUMBER",
        r"(?:BGE|ATF|DTF) \d{1,3} [IV]{1,3}[ab]? \d{1,4}\b|B[A-Za-z]{2,6} \d{1,3}, \d{1,4}\b"
        r"|ECLI:[A-Z]{2}:\w{1,7}:\d{4}:[\w.]{1,25}(?<!\.)",
        score=0.9,
        at="bge, atf, dtf, bverfge, bverwge, bghz, bghst, bage, bfhe, bsge, ecli",
        examples=("⟦BGE 140 III 86⟧ E. 2", "⟦BVerfGE 65, 1⟧", "⟦ECLI:EU:C:2020:559⟧."),
        near_misses=("BGE 140",),
    ),
    Rule(
        "eu_case",
        "CASE_NUMBER",
        rf"(?<![\w-])[CT]- ?\d{{1,4}}/\d\d(?: P\b)?{END}",
        shapes=("0/00",),
        examples=("Case ⟦C-311/18⟧",),
        near_misses=("ABC-311/18",),
    ),
)

RULES = (
    *PUBLISHED,
    Rule(
        "in_re",
        "CASE_NUMBER",
        rf"(?:In [Rr]e:?|IN RE:?|Ex [Pp]arte|In the Matter of) (?:the )?{CAPITALIZED}\.?"
        rf"(?:(?<!\w{{4}}\.){_JOINER}{CAPITALIZED}\.?){{0,7}}(?<!\.)",
        score=0.8,
        at="in re, ex parte, in the matter of",
        check=lambda value: not re.search(r"arte (?:App|Mot|Ord|Hear|Comm)", value),
        examples=("⟦In re Estate of Halloway⟧ was decided. Then",),
        near_misses=("in re your question", "an Ex Parte Application"),
    ),
    Rule(
        "federal_docket",
        "CASE_NUMBER",
        r"(?<![\w:-])(?:\d\d?:)?(?:20)?\d\d[ -]?(?i:cv|cr|civ|bk|md|mc|mj|ap)\.?[ -]?\d{3,6}"
        r"(?:-[A-Z]{2,4}){0,2}\b",
        score=0.9,
        shapes=(
            "0-aa-0",
            "0-AA-0",
            "0aa000",
            "0AA000",
            "0 AA 000",
            "0 Aaa. 000",
            "0-aaa-0",
            "0-AAA-0",
        ),
        reach=(7, 16),
        examples=("No. ⟦1:24-cv-00123-JLR⟧", "⟦19 Civ. 4821⟧"),
        near_misses=("12-ab-00123",),
    ),
    Rule(
        "echr_application",
        "CASE_NUMBER",
        rf"(?:{_NOT_LAW}(?<=(?i:\bn(?:os?|rn?|n|r?\.|°s?|°?))\.? ?)(?P<value>{_APPLICATION})"
        rf"|{START}(?P<value>\d{{5}}/\d\d){END})"
        rf"(?:(?:,|,? and| et| und| e)\s(?P<value>{_APPLICATION})){{0,200}}",
        shapes=("000/00",),
        reach=(3, 2),
        examples=("application no. ⟦47289/99⟧", "requêtes nos ⟦4317/04⟧, ⟦512/05⟧ et ⟦8537/05⟧"),
        near_misses=("Regulation no. 1408/71", "Directive 95/46", "scored 120/80"),
    ),
    Rule(
        "german_file_number",
        "CASE_NUMBER",
        r"(?<![\w/.-])(?:[BLS] )?(?:\d{1,3}[a-z]?|[IVX]{1,4}a?) ?"
        r"(?!(?:Nr|No|Abs|Art|EUR|CHF|RR|Uhr|KW|Q)\b)"
        r"[A-Z][A-Za-z]{0,2}[A-Z]{0,2}(?: ?\([A-Za-z]{1,5}\))? ?\d{1,6}/\d\d(?:[a-z]|\.[A-Z]{1,2}"
        r"| [RB])?(?!\w|/\d)",
        score=0.8,
        shapes=("0/00",),
        reach=(26, 5),
        check=lambda value: value.count(" ") >= 2 or value[-1].islower(),
        examples=(
            "- ⟦1 BvR 1781/05⟧ -",
            "⟦VIII ZR 277/16⟧",
            "⟦B 2 U 344/09 R⟧",
            "(⟦S 7 KR 482/21⟧)",
            "OGH ⟦6 Ob 123/20x⟧",
        ),
        near_misses=("Puls 72 RR 120/80", "2 Nr 12/20", "3 Tabletten 10/20"),
    ),
    Rule(
        "swiss_file_number",
        "CASE_NUMBER",
        rf"(?<![\w-])(?:\d\d?[A-Z][_.]|[A-F]-)\d{{1,4}}/(?:19|20)\d\d{END}",
        score=0.9,
        shapes=("0/0000",),
        reach=(10, 2),
        examples=("Urteil ⟦4A_123/2020⟧ vom", "⟦E-4821/2019⟧"),
        near_misses=("im 03/2020",),
    ),
    Rule(
        "cantonal_file_number",
        "CASE_NUMBER",
        r"[^\n;]{0,40}?\b(?P<value>[A-Z]{2,4}(?:\d{6}(?:-[A-Z]\d?)?"
        rf"|\.20\d\d\.\d{{1,5}})){END}",
        score=0.7,
        after="*gericht, *gerichts, urteil, entscheid, beschluss, verfahren, arrêt, cause, "
        "sentenza",
        examples=("Obergericht ZH, ⟦SB190123⟧", "Urteil ⟦VB.2019.00123⟧ vom"),
        near_misses=("Urteil vom 3.4.2019",),
    ),
    Rule(
        "number_after_court",
        "CASE_NUMBER",
        r"(?<!ce|ca|Ce|Ca)(?:(?!loi|legge|art|décret|d\.? ?l)[^\n;]){0,50}?\bn[°o.] ?"
        rf"(?P<value>\d\d-\d\d\.?\d{{3}}|\d\d/\d{{5}}|\d{{3,7}}(?:/\d{{2,4}})?){END}",
        score=0.7,
        after="cass, cassation, cassazione, ce, caa, conseil d'état, cour d'appel, trib, tar",
        examples=("Cass. civ. 1re, 12 mai 2021, n° ⟦19-25.123⟧", "Cass., sez. III, n. ⟦7024/2020⟧"),
        near_misses=("ce colis n° 4821", "Cass. sulla legge n. 241/1990"),
    ),
    Rule(
        "appellate_docket",
        "CASE_NUMBER",
        rf"(?<=(?:^|[,;(] ?|\b(?:in|see|See) )Nos?\. )[0-2]\d-\d{{3,5}}{END}",
        score=0.6,
        shapes=("Aa. 00-000", "Aaa. 00-000"),
        examples=("Quill v. Oakhurst, No. ⟦22-451⟧ (U.S. 2024)",),
        near_misses=("Pub. L. No. 11-203", "Order No. 22-451"),
    ),
    Rule(
        "numbered_by_year",
        "CASE_NUMBER",
        r"(?<=(?<![\w.])(?P<lead>(?:[A-Z][a-z]{0,2}\. ?){2,6}(?:\([A-Z]\w{0,4}\.?\) ?)?"
        r"|[A-Z]{2,6}[. ]))"
        r"Nos?\.? ?\d{1,6}(?:-\d{1,6})?(?: of |/)(?:19|20)\d\d\b",
        score=0.6,
        at="no, nos",
        check=lambda value: not value.startswith(("EU", "EC", "EEC", "ACT")),
        examples=("in ⟦W.P.(C) No. 616 of 2020⟧",),
        near_misses=("Regulation (EU) No 1215/2012",),
    ),
    Rule(
        "case_labelled",
        "CASE_NUMBER",
        r"(?<!\.gz)(?!\p{L}|(?<=AZ) (?![\dIVX]))"
        + GAP
        + r"(?P<value>(?:(?:\d{1,3}|[IVX]{1,4}) [A-Z][A-Za-z]{0,4} |[A-Z]{1,4} ){0,2}"
        r"(?=[A-Za-z.:_/-]{0,12}\d)\w{1,20}+(?:[-./:]\w{1,20}+){0,6}+(?: of (?:19|20)\d\d)?)",
        score=0.82,
        after=combined(
            "case, docket, index, cause, appeal, action, suit, petition, application, file, "
            "indictment, crime",
            "no, nos, number",
        )
        + combined("geschäfts, verfahrens, prozess, dossier, akten", "nummer, nr, zahl, zeichen")
        + combined("affaire, pourvoi, requête, dossier, arrêt, procédure, cause", "n°, no")
        + combined("sentenza, ordinanza, procedimento, ricorso, causa, fascicolo, incarto", "n, nr")
        + combined("pv, procès verbal, plainte, verbale, denuncia", "n°, no, n, nr")
        + "docket, az, gz, r.g, r.g.n.r, numéro de dossier, n° de dossier, numéro de rôle",
        check=is_reference,
        examples=(
            "Case No. ⟦CGC-21-594821⟧",
            "Az.: ⟦7 C 4.15⟧",
            "Geschäfts-Nr. ⟦LB190012-O⟧",
            "pourvoi n° ⟦19-12.345⟧",
            "R.G. n. ⟦4821/2020⟧",
        ),
        near_misses=(
            "TUCSON AZ -100.00",
            "in case no 3 fails",
            "cc.1.gz (c99.1.gz)",
            "the case number is unknown since 2019",
        ),
    ),
    Rule(
        "matter_number",
        "MATTER_NUMBER",
        r"(?<![\w-])(?!(?:CVE|CWE|ISO|IEC|RFC|DSA|USN|GO|RHSA|PYSEC|INV|ORD|PO|RE)-)"
        rf"[A-Z]{{1,5}}-(?:19|20)\d\d-\d{{3,6}}{END}|{START}(?<![$€£=] ?)20\d\d\.\d{{4}}{END}",
        score=0.7,
        shapes=("A-0000-000", "0000.0000"),
        reach=(5, 5),
        examples=("⟦LQ-2026-0042⟧", "It is filed under ⟦2026.0042⟧."),
        near_misses=("CVE-2024-3094", "arXiv 2005.14165", "12026.0042", "2026.0042.1"),
    ),
    Rule(
        "matter_labelled",
        "MATTER_NUMBER",
        GAP + REFERENCE,
        score=0.75,
        after="""matter no, matter number, matter id, matter ref, client matter, our ref, your ref,
            our reference, your reference, our file, unser zeichen, ihr zeichen, mandats nummer,
            mandats nr, n/réf, v/réf, nos réf, vos réf, notre référence, votre référence, ns. rif,
            vs. rif, pratica n, numero pratica""",
        check=is_reference,
        examples=("Our ref: ⟦WH/4821.003⟧", "Unser Zeichen: ⟦482/24-hk⟧"),
        near_misses=("no matter no 12",),
    ),
    Rule(
        "file_after_its_noun",
        "CASE_NUMBER",
        rf":? #?{REFERENCE}",
        score=0.5,
        after="""dossier, pratica, fascicolo, prot, akte, vorgang, incident report, police report,
            case, application reference""",
        check=lambda value: is_long_reference(value) and not re.search("[a-z]|^[\\d .]+$", value),
        examples=("votre dossier ⟦S21-4821397⟧,",),
        near_misses=("le dossier 2019-2024", "case 0x7FFF0000:", "in this case 250000 rows"),
    ),
)
