"""Names that their surroundings give away, however rare the name is."""

import re

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    ANY_WORD,
    CAPITALIZED,
    CAPITALIZED_BEHIND,
    FIELD,
    FIELD_END,
    combined,
    is_known,
    is_unusual,
    without_openers,
)
from anonymization.engine.vocabulary import WORD, is_common, spelling, words

_PARTICLES = "van|von|vom|zu|de|der|den|del|della|di|da|du|la|le|ten|ter|bin|ibn|al|el|dos"
_PREFIX = rf"(?:(?:{_PARTICLES}) ){{0,2}}(?:(?:al|el)-|d['’])?"
_INITIALS = r"(?:\p{Lu}\.[ -]?){0,3}"
_PART = rf"{_INITIALS}{_PREFIX}{CAPITALIZED}"
_NAME = rf"{_PART}(?: {_PART}){{0,3}}(?![\w(@])"
_NAME_IN_ANY_CASE = rf"{_INITIALS}{ANY_WORD}(?: {_INITIALS}{ANY_WORD}){{0,4}}"
_NAME_BEHIND = (
    rf"{CAPITALIZED_BEHIND}(?:,? (?:\p{{Lu}}\. )?(?:(?:{_PARTICLES}) ){{0,2}}{CAPITALIZED_BEHIND})"
)
_DEGREES = (
    r"(?:(?i:prof|dr|dott|ssa|med|dent|rer|nat|phil|iur|jur|habil|univ|mag|ing|dipl|priv|doz|avv"
    r"|h\. ?c)"
    r"(?:\.[ -]?|(?<=Dr|Prof|med) )|(?:Doktor|Professor|Professorin|Justice|PD|OA) ){0,6}+"
)


def _is_no_name(word: str) -> bool:
    key = spelling(word)
    return key in words("titles") or key in words("offices")


def _while_name(value: str, sure: int = 0) -> str:
    """Up to the first everyday word. The first `sure` words are a name even if they are one."""
    end = 0
    for position, word in enumerate(re.finditer(r"[^\s.]{2,}", value)):
        if re.fullmatch(_PARTICLES, word[0]):
            continue
        plain = re.sub(r"['’]s$", "", word[0])
        everyday = is_common(plain) or spelling(plain) in words("labels")
        if _is_no_name(plain) or (everyday and (position >= sure or _opens(plain))):
            break
        end = word.start() + len(plain)
    return value[:end]


def _opens(word: str) -> bool:
    return spelling(word) in words("openers")


def _after_title(value: str) -> str:
    return _while_name(value, sure=1)


def _is_full_name(value: str) -> bool:
    """Several words, most of them not everyday ones, and none a tool's or a country's."""
    parts = [word for word in WORD.findall(value) if len(word) > 1 and not word.islower()]
    unusual = sum(not is_common(word) for word in parts)
    plain = not any(map(is_known, [value, *parts])) and not re.search("[a-z]{3}[A-Z]", value)
    return len(parts) > 1 and plain and unusual * 2 > len(parts)


def _is_filled_in(value: str) -> bool:
    key = spelling(value)
    if any(key in words(name) for name in ("labels", "code", "openers")) or len(key) < 2:
        return False
    return is_unusual(value) or (value.istitle() and "name" not in key)


def _is_addressed(value: str) -> bool:
    return is_unusual(value) and not re.search("[a-z]{3}[A-Z]", value)


RULES = (
    Rule(
        "name_after_title",
        "PERSON",
        # "ms" and "MS" are units and products, and "die Frau" is any woman.
        r"(?<=\b\p{Lu}\p{Ll}{1,14}|\.(?:ssa|ra|na)|\bMRS|\bMR(?=\.| \p{Lu}{2})"
        r"|\b(?:sig|dott|avv|signora?|madame|monsieur))"
        r"(?<!\b(?i:die|eine|einer|seine|seiner|meine|meiner|junge|ein) (?:Frau|Herr)"
        r"|\d \p{L}{1,20} Dr)(?!(?<=Frau|Herr|Sir|Miss)\.)"
        rf"(?:(?<=\b\p{{L}}{{2,4}})\. ?|\s){_DEGREES}(?P<value>{_NAME})",
        score=0.8,
        after="""mr, mrs, ms, miss, mx, dr, prof, sir, herr, herrn, hr, frau, frl, monsieur, madame,
            mademoiselle, mme, mlle, maître, docteur, signor, signora, signorina, sig, sig.ra, dott,
            dott.ssa, dr.ssa, prof.ssa, dottor, dottoressa, avv, shri, smt""",
        cut=_after_title,
        examples=(
            "Mr ⟦Nkemelu⟧'s car",
            "Dear Ms. ⟦Femke van der Plas⟧,",
            "Herr Prof. Dr. med. ⟦K. Koch⟧ Bescheid geben",
            "Frau ⟦Klein⟧ kommt",
            "la dott.ssa ⟦De Santis⟧",
        ),
        near_misses=(
            "Mr President",
            "MS Word",
            "20 ms Timeout",
            "Frau Kollegin",
            "die Frau Angst hat",
        ),
    ),
    Rule(
        "name_after_role",
        "PERSON",
        r"(?<!\b(?:m|me|ME|fr|pr|PR|ing)|\p{Lu}\p{L}{1,12} Me)"
        r"(?:(?<=\b(?:M|Fr|Pat|Ing|Rev|Sgt))(?<!\p{Lu}\p{Ll}{1,20} M|\.M)\."
        rf"|(?<!\bM)) {_DEGREES}(?P<value>{_NAME})",
        score=0.6,
        after="""m, me, fr, pr, professor, doctor, judge, nurse, officer, sergeant, sgt, rev, pat,
            patient, patientin, familie, kollege, kollegin, rechtsanwalt, rechtsanwältin, zeuge,
            zeugin, oberarzt, oberärztin, eheleute, professeur, avvocato, paziente, sottoscritto,
            sottoscritta, soussigné, soussignée, ing""",
        cut=_while_name,
        check=lambda value: (
            _is_addressed(value)
            and not re.search(r"(?:ung|heit|keit|ie|en|tion|is|tät)$", value.split()[0])
        ),
        examples=("M. ⟦Duvoir⟧, Me ⟦Anne Oakhurst⟧", "Je soussignée ⟦Odile Brankov⟧,"),
        near_misses=("Tell me Python tricks", "der Patient Schmerzen hat", "Patient Name"),
    ),
    Rule(
        "name_after_greeting",
        "PERSON",
        rf"(?<=(?:^|[.!?:\"] ?)[ >]{{0,8}}\p{{L}}{{2,9}}(?: \p{{L}}{{3,9}})?),? (?P<value>{_NAME}"
        r"|\p{Ll}{3,15}(?=[,!]))"
        rf"(?: (?:and|und|et|e|&) (?P<value>{_NAME}))?(?= ?[,!:;.-]|[ \t]*\r?$)",
        score=0.6,
        after="""dear, hi, hello, hey, hiya, good morning, good afternoon, thanks, thank you, hallo,
            liebe, lieber, guten tag, guten morgen, hoi, grüezi, servus, moin, danke, bonjour,
            salut, cher, chère, coucou, merci, ciao, caro, cara, gentile, buongiorno, salve,
            grazie""",
        cut=_while_name,
        check=_is_addressed,
        examples=(
            "Hi ⟦Sunniva⟧,\nsee below",
            "Liebe ⟦Odile⟧ und ⟦Kasimir⟧!",
            "hey ⟦yusra⟧, got a sec?",
        ),
        near_misses=("Dear Customer,", "Hello World!", "Hi there,", "Hallo zusammen,"),
    ),
    Rule(
        "name_after_closing",
        "PERSON",
        r"(?:[,.!]?[ \t\r]{0,9}\n[\s>]{0,20}+|, | (?<=LG |VG |Gruß |Gruss |Grüße |Grüsse ))"
        rf"(?:(?:Ihre?|Deine?|-) ?)?{_DEGREES}"
        rf"(?P<value>{_NAME})(?=[ \t.]{{0,9}}\r?$|,| \|| \()",
        score=0.6,
        after="""regards, sincerely, faithfully, yours truly, cheers, best, best wishes, thanks,
            thank you, signed, grüße, grüsse, grüßen, grüssen, gruß, gruss, lg, vg, mfg,
            hochachtungsvoll, cordialement, salutations, amitiés, bien à vous, bises, saluti,
            cordialmente, in fede""",
        cut=_while_name,
        check=_is_addressed,
        examples=(
            "Kind regards,\n\n⟦Mirela Stroud⟧\nSales",
            "signed, ⟦Leopold Nkemelu⟧",
            "LG ⟦Kasimir⟧",
        ),
        near_misses=("Regards,\nThe Team", "Thanks,\nCustomer Support"),
    ),
    Rule(
        "name_introduced",
        "PERSON",
        r"(?:(?<=/s)/|(?<!(?<![\p{L}'’])[sS]|(?<!name)['’][sS]))[.:]? "
        rf"(?P<value>{_NAME_IN_ANY_CASE})",
        score=0.7,
        after=combined("my, his, her, whose, my first, my last, my full", "name is, name's")
        + """s, ich heiße, ich heisse, mein name ist, gez, je m'appelle, mon nom est, mi chiamo,
            il mio nome è""",
        cut=lambda value: _while_name(value, sure=value[0].isupper()),
        examples=(
            "my name is ⟦yusra al-tamimi⟧ and I",
            "Je m'appelle ⟦Odile⟧.",
            "/s/ ⟦Wren Halloway⟧",
        ),
        near_misses=("my name is not shown", "it's Tuesday"),
    ),
    Rule(
        "name_field",
        "PERSON",
        rf"{FIELD}{_DEGREES}(?P<value>{_NAME_IN_ANY_CASE}){FIELD_END}",
        score=0.8,
        after=combined(
            """first, last, given, family, middle, maiden, full, legal, patient, customer, employee,
            contact, guest, student, passenger, applicant, holder, cardholder, spouse, father's,
            mother's""",
            "name",
        )
        + """surname, forename, fname, lname, cardholder, account holder, next of kin, vorname,
            nachname, familienname, geburtsname, kontoinhaber, karteninhaber, prénom, prénoms,
            nom de famille, nom complet, nom de naissance, cognome, nome completo, nominativo,
            intestatario""",
        check=_is_filled_in,
        examples=(
            "first Name: ⟦Hope⟧",
            '{"last_name": "⟦al-tamimi⟧"}',
            "Nachname;Vorname;Abteilung\n⟦Koch⟧;⟦Ansel⟧;Einkauf",
        ),
        near_misses=("first_name: str", "last_name = models.CharField()", "Surname: required"),
    ),
    Rule(
        "full_name_field",
        "PERSON",
        rf"{FIELD}{_DEGREES}(?P<value>{_PART}(?:,? {_PART}){{0,3}})(?: ?<[^<>\n]{{3,99}}>)?"
        rf"(?:[;,] (?P<value>{_NAME})(?: ?<[^<>\n]{{3,99}}>)?){{0,30}}(?:(?<=>)|{FIELD_END})",
        score=0.6,
        after="""name, from, to, cc, bcc, attn, attention, by, author, owner, contact, patient,
            client, customer, employee, tenant, manager, assignee, reporter, sender, recipient,
            attendees, participants, present, witness, signature, von, an, patientin, kunde, kundin,
            mieter, absender, ansprechpartner, ansprechpartnerin, sachbearbeiter, sachbearbeiterin,
            teilnehmer, nom, de, à, expéditeur, destinataire, patiente, nome, da, paziente, cliente,
            mittente, destinatario, referente""",
        check=_is_full_name,
        examples=(
            "Name: ⟦HALVARD ESPEDAL⟧",
            "To: ⟦Quill, Tomas⟧; ⟦Priya Oakhurst⟧\n",
            "| Name | Age |\n| ⟦Zoë Oduya⟧ | 4 |",
        ),
        near_misses=("name: Build Docker Image", "From: New York", "Owner: Platform Team"),
    ),
    Rule(
        "name_before_address",
        "PERSON",
        rf"(?<=(?P<value>{_NAME_BEHIND}{{1,2}})[\"']? ?)[<\[](?:mailto:)?[\w.+'-]{{1,64}}@",
        score=0.6,
        shapes=("@",),
        reach=(72, 0),
        cut=without_openers,
        check=_is_full_name,
        examples=('"⟦Halloway, Wren⟧" <wh@example.org>',),
        near_misses=("Customer Support <help@example.org>",),
    ),
    Rule(
        "name_before_birth",
        "PERSON",
        rf"(?<=(?P<value>{_NAME_BEHIND}{{1,2}})(?:,\s|\s\(|\s))(?:[Gg]eb\.|geboren|DOB|D\.O\.B"
        r"|born|née? le|nat[oa] (?:a|il))",
        score=0.6,
        at="geb, geboren, d.o.b, born, né le, née le, nato, nata",
        cut=without_openers,
        check=_is_full_name,
        examples=("Betrifft ⟦Espedal, Halvard⟧, geb. am",),
        near_misses=("Das Kind, geboren am",),
    ),
    Rule(
        "birth_name",
        "PERSON",
        rf"(?<=\b(?:geb|geborene|née|nee))\.? (?P<value>{_PREFIX}{CAPITALIZED})(?!\.? ?[\d:])",
        score=0.6,
        after="geb, geborene, née",
        cut=_while_name,
        examples=("Frau, geb. ⟦Espedal⟧,",),
        near_misses=("geb. Datum", "geb. März 1984"),
    ),
)
