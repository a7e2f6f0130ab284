"""Birth dates. Other dates stay, so a rule needs a word or sign for birth, or a name beside it."""

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import CAPITALIZED_BEHIND, GAP, SOON_A_DIGIT

_MONTH = (
    r"(?i:j[aä]n|gen|f[eé][bv]|m[aä]r|maer|a[pv]r|ma[iyg]|ju[nil]|giu|lug|aug|ao[uû]|ago|se[pt]"
    r"|o[ckt]t|nov|d[eéi][cz])\p{L}{0,7}(?!\p{L})\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|°|o|\.)?"
_YEAR = r"(?:1[89]|20)\d\d"
_WHOLE = (
    rf"(?:\d\d?(?:[./-] ?| )\d\d?(?:[./-] ?| )(?:{_YEAR}|\d\d)|{_YEAR}[./-]\d\d?[./-]\d\d?"
    rf"|{_DAY}[\s/-]?(?:of |day of )?{_MONTH},?[\s/-]?(?:{_YEAR}|'?\d\d)"
    rf"|{_MONTH}\s(?:the )?{_DAY},?\s{_YEAR})(?!\d)"
)
_PART = (
    rf"(?:{_DAY}\s(?:of )?{_MONTH}(?<!\.)|{_MONTH},?\s(?:of )?{_YEAR}|{_MONTH}\s{_DAY}(?<!\.)"
    rf"|\d\d?[./]{_YEAR}|\d\d?[./]\d\d?|{_YEAR}\d{{4}}|\d{{4}}{_YEAR}|{_YEAR})(?!\w)"
)
_WEEKDAY = r"(?:\p{L}{3,7}(?:day|tag|di|dì),? )?"
_PLACE = r"(?:(?:in|at|à|a|ad|en|zu) (?:[\p{L}'’()-]{1,30}+,? ){1,5}?)"
_TOWN = r"\p{Lu}[\p{L}'’ ()-]{1,40}+(?:,|/) "
_ON = r"(?i:(?:on|in|am|im|den|le|en|il|nel|the|en date du)[\s:*|\"]{1,6}+|l['’]){0,2}"

RULES = (
    Rule(
        "birth_date_labelled",
        "DATE_OF_BIRTH",
        rf"(?:(?<!(?i:\bbirth|\bnaissance))|(?=[\"']?:)|(?<=(?i:of|de|date)[ _]?\p{{L}}{{5,9}}))"
        rf"{GAP}(?:{_TOWN}(?={_ON}{_WHOLE}))?{_ON}{_WEEKDAY}(?P<value>{_WHOLE}|{_PART})",
        score=0.9,
        after="""date of birth, *birth date, birthday, birth year, year of birth, d.o.b, bday,
            place of birth, geburts datum, geb datum, geb dat, geburtstag, geburtsjahr, jahrgang,
            jg, date de naissance, date naissance, année de naissance, lieu de naissance, ddn,
            anniversaire, data di nascita, data nascita, anno di nascita, compleanno, birth,
            naissance, nascita, geburtsort, geburts tag, yob""",
        examples=(
            "date Of Birth: ⟦1984-03-02⟧",
            '{"dateOfBirth": "⟦1984-03-02⟧T00:00:00Z"}',
            "DOB (dd/mm/yyyy): ⟦02/03/84⟧",
            "Her birthday is on ⟦March 2nd⟧.",
            "Geburtsdatum: ⟦2. März 1984⟧",
            "Luogo e data di nascita: Ischia, ⟦02/03/1984⟧",
            "Her date of birth, ⟦1984-03-02⟧, was on the form",
            '<input name="dob" value="⟦1984-03-02⟧">',
            "Nom;Date de naissance;Entrée\nAb;⟦02.03.1984⟧;01.04.2020",
        ),
        near_misses=(
            "Date: 02/03/1984",
            "the birth of radio was in 1895",
            "date of birth is required since 2019",
        ),
    ),
    Rule(
        "born",
        "DATE_OF_BIRTH",
        rf"{SOON_A_DIGIT}(?:\([ea]\)|/a)?[\s.:,\"*|]{{0,6}}+"
        rf"(?:respectively |(?:at|um) \d\d?[:.]\d\d (?:Uhr )?)?{_PLACE}?{_ON}:? ?{_WEEKDAY}"
        rf"(?P<value>{_WHOLE}|{_PART})(?:(?:,| and| et| und| e) {_ON}(?P<value>{_WHOLE}"
        rf"|{_PART})){{0,5}}",
        after="born, geb, geboren, geborene, geborener, geborenen, née, nées, nés, nato, nata, "
        "nacque",
        examples=(
            "was born on ⟦2 March 1984⟧ and hired on 1 April 2020",
            "born in Leeds on ⟦March 2, 1984⟧",
            "were born in ⟦1955⟧ and ⟦1961⟧",
            "geb. am ⟦02.03.1984⟧",
            "nato a Reggio Emilia (RE) il ⟦2 marzo 1984⟧",
        ),
        near_misses=("born to run 2019", "Aufnahme am 02.03.1984"),
    ),
    Rule(
        "born_french",
        "DATE_OF_BIRTH",
        rf"(?<=[éÉ]|e(?= le \d))(?:\(e\)|/e|·e)? {_PLACE}?{_ON}(?:: ?)?(?P<value>{_WHOLE}|{_PART})",
        after="né",
        examples=("né le ⟦1er mars 1984⟧ à Dijon", "né(e) à Dijon le ⟦02/03/1984⟧"),
        near_misses=("ne 2019",),
    ),
    Rule(
        "born_abbreviated",
        "DATE_OF_BIRTH",
        rf"(?:(?<=[,(] ?n\. a) [\p{{L}}'’() -]{{2,40}}? il|(?<=[,(] ?n\. il)|(?<=\(b)\.) "
        rf"(?P<value>{_WHOLE}|{_YEAR}\b)",
        score=0.7,
        after="n. a, n. il, b",
        examples=("Ines Varga, n. a Bergamo il ⟦3.7.1949⟧", "Ines Varga (b. ⟦1949⟧)"),
        near_misses=("plan b. 2019",),
    ),
    Rule(
        "born_after_the_date",
        "DATE_OF_BIRTH",
        rf"(?<=(?<![\w.])(?P<value>{_WHOLE}|{_YEAR}) "
        rf"(?:in (?:\p{{L}}{{1,30}} ){{1,3}})?)geboren",
        at="geboren*",
        examples=("Sie wurde am ⟦2. März 1984⟧ in Thun geboren.", "der ⟦1984⟧ geborene Kläger"),
        near_misses=("1984 wurde die Idee geboren",),
    ),
    Rule(
        "birth_star",
        "DATE_OF_BIRTH",
        rf"(?<=[\p{{L}},] |\(|\p{{L}},)\* ?(?P<value>{_WHOLE})(?!\*)",
        score=0.7,
        shapes=("*0", "* 0"),
        reach=(0, 22),
        examples=("Ines Varga (* ⟦2.3.1984⟧)", "Varga, Ines, *⟦02.03.84⟧"),
        near_misses=("* 2024-03-02 release", "due **02.03.2024**", "x * 12"),
    ),
    Rule(
        "birth_date_after_name",
        "DATE_OF_BIRTH",
        rf"(?<=(?:{CAPITALIZED_BEHIND},? {CAPITALIZED_BEHIND})(?:, | \())"
        r"\d\d?([./])\d\d?\1(?:19)?[3-9]\d(?=[).,;]|\r?$)(?![./]\d)",
        score=0.45,
        shapes=("a, 0", "a (0", "A, 0", "A (0"),
        reach=(1, 10),
        examples=("Ines Varga (⟦02/03/84⟧) said",),
        near_misses=("Ines Varga, 02/03/2024, said", "Bern, 2.3.1984"),
    ),
    Rule(
        "birth_date_in_biography",
        "DATE_OF_BIRTH",
        rf"(?<={CAPITALIZED_BEHIND} {CAPITALIZED_BEHIND} \((?:\p{{Lu}}[\p{{L}}'’ -]{{1,40}}, )?)"
        rf"{_DAY} {_MONTH} 19\d\d(?=\) (?:is|was|ist|war|est|è|era)\b| ?[–-] ?\w)",
        score=0.6,
        shapes=("a, 0", "a (0"),
        reach=(1, 30),
        examples=(
            "Ines Varga (Ischia, ⟦2 marzo 1949⟧) è una pittrice",
            "Ines Varga (⟦2 March 1949⟧ – 4 May 2011)",
        ),
        near_misses=("the Lomé Convention (28 February 1975) and",),
    ),
    Rule(
        "birth_year_italian",
        "DATE_OF_BIRTH",
        rf"(?<=[,(] ?classe) (?P<value>{_YEAR})\b",
        score=0.6,
        after="classe",
        examples=("Ines Varga, classe ⟦1949⟧,",),
        near_misses=("la classe 2019",),
    ),
)
