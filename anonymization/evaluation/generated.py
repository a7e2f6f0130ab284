"""Invented office mail in four languages, with labels. The same seed gives the same documents."""

from collections.abc import Callable, Iterator
from string import Formatter

from faker import Faker

from anonymization.evaluation.documents import Document, Label

_LOCALES = {"en": "en_GB", "de": "de_CH", "fr": "fr_FR", "it": "it_IT"}
# No detector can know these: they are the misses that a deny list is for.
_CODE_NAMES = ("Driftwood", "Lantern", "Paperkite")
_TRADES = ("Immo", "Pharma", "Trans", "Invest", "Tech")

_FIELDS: dict[str, tuple[str, Callable[[Faker], str]]] = {
    "first": ("PERSON", lambda fake: fake.first_name()),
    "last": ("PERSON", lambda fake: fake.last_name()),
    "person": ("PERSON", lambda fake: f"{fake.first_name()} {fake.last_name()}"),
    "other": ("PERSON", lambda fake: f"{fake.first_name()} {fake.last_name()}"),
    "firm": ("ORGANIZATION", lambda fake: f"{fake.last_name()} {fake.random_element(_TRADES)}"),
    "town": ("LOCATION", lambda fake: fake.city()),
    "street": ("ADDRESS", lambda fake: fake.street_address().replace("\n", ", ")),
    "email": ("EMAIL_ADDRESS", lambda fake: fake.safe_email()),
    "phone": ("PHONE_NUMBER", lambda fake: fake.numerify("+41 44 668 ## ##")),
    "iban": ("IBAN", lambda fake: fake.iban()),
    "born": ("DATE_OF_BIRTH", lambda fake: fake.numerify("1#.0%.19%#")),
    "code": ("CODE_NAME", lambda fake: fake.random_element(_CODE_NAMES).lower()),
}

_TEMPLATES = {
    "en": (
        "Dear Ms {last},\n\nThank you for the signed lease for {street}. The deposit goes to"
        " {iban} by the end of the month.\n\nKind regards\n{person}\n{firm} | {phone}",
        "hi {first}, can you send the {code} term sheet to {email} before the call? {other} is"
        " stuck in {town} and has not seen the new figures.",
        "Summarize for the partners: {person}, born {born}, was dismissed by {firm} after"
        " eleven years. Her manager, {other}, gave no written warning.",
        "The nightly export failed again after the upgrade. Restart the job, check the disk,"
        " and ring {person} on {phone} if it is still red at nine.",
    ),
    "de": (
        "Sehr geehrter Herr {last}\n\nDie Schlüssel für die Wohnung an der {street} liegen"
        " bereit. Bitte überweisen Sie die Kaution auf {iban}.\n\nFreundliche Grüsse\n{person}",
        "hoi {first}, ist der vertrag zu {code} schon draussen? sonst bitte heute noch an"
        " {email} schicken, {other} wartet darauf.",
        "Aktennotiz: {person}, geboren am {born}, arbeitet seit März bei der {firm} in {town}."
        " Die Kündigungsfrist beträgt drei Monate.",
        "Die Rechnung wurde doppelt gebucht. Rückfragen beantwortet {person} unter {phone},"
        " ausser am Freitag.",
    ),
    "fr": (
        "Chère Madame {last},\n\nL'état des lieux aura lieu jeudi au {street}. Le solde est à"
        " verser sur le compte {iban}.\n\nMeilleures salutations\n{person}",
        "salut {first}, tu peux relire le dossier {code} ce soir ? {other} veut l'envoyer à"
        " {email} demain matin.",
        "Note au dossier : {person}, née le {born}, conteste le décompte établi par {firm} à"
        " {town}. Le délai de recours est de trente jours.",
        "La livraison est repoussée d'une semaine. Merci de prévenir {person} au {phone} et de"
        " mettre le planning à jour.",
    ),
    "it": (
        "Gentile signora {last},\n\nil sopralluogo in {street} è fissato per martedì. L'acconto"
        " va versato sul conto {iban}.\n\nCordiali saluti\n{person}",
        "ciao {first}, mi mandi la bozza di {code} entro stasera? {other} la vuole girare a"
        " {email} prima della riunione.",
        "Promemoria: {person}, nato il {born}, chiede a {firm} il rimborso delle spese sostenute"
        " a {town}. Mancano ancora le ricevute.",
        "Il pagamento non risulta arrivato. Per chiarimenti chiamare {person} al {phone} in"
        " orario d'ufficio.",
    ),
}


def generated_documents(count: int, seed: int = 0) -> Iterator[Document]:
    fakers = {language: Faker(locale) for language, locale in _LOCALES.items()}
    for fake in fakers.values():
        fake.seed_instance(seed)
    templates = [(language, text) for language, texts in _TEMPLATES.items() for text in texts]
    for number in range(count):
        language, template = templates[number % len(templates)]
        text, labels = _filled(template, fakers[language])
        yield Document(f"generated-{number + 1}", language, text, labels)


def _filled(template: str, fake: Faker) -> tuple[str, tuple[Label, ...]]:
    text, labels = "", []
    for literal, field, _, _ in Formatter().parse(template):
        text += literal
        if field:
            entity_type, invent = _FIELDS[field]
            start, text = len(text), text + invent(fake)
            labels.append(Label(start, len(text), entity_type))
    return text, tuple(labels)
