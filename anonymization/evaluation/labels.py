"""Which of our types a file's own label most likely means."""

import re
import unicodedata

from anonymization.engine.entity_types import BUILT_IN

TYPE_NAME = re.compile(r"(?=.{1,40}\Z)[A-Z][A-Z0-9]*(_[A-Z][A-Z0-9]*)*")
TYPE_NAME_RULE = "A type's name has capitals and underscores, such as CODE_NAME."

_SYNONYMS = {
    "PERSON": "PER PERS PEOPLE NAME FULL_NAME PERSON_NAME FIRST_NAME LAST_NAME FIRSTNAME LASTNAME"
    " GIVEN_NAME GIVENNAME SURNAME PERSONEN NAMEN VORNAME NACHNAME PERSONNE NOM PRENOM PERSONA"
    " PERSONE NOME COGNOME",
    "ORGANIZATION": "ORG ORGANISATION ORGANISATIONEN COMPANY COMPANIES CORPORATION PARTY FIRMA"
    " FIRMEN UNTERNEHMEN SOCIETE ENTREPRISE ORGANIZZAZIONE AZIENDA SOCIETA",
    "LOCATION": "LOC GPE PLACE CITY CITIES TOWN ORT ORTE STADT LIEU LIEUX VILLE LUOGO CITTA",
    "ADDRESS": "ADDRESSES STREET STREET_ADDRESS ZIP ZIP_CODE ZIPCODE POSTCODE POSTAL_CODE ADRESSE"
    " ADRESSEN STRASSE PLZ INDIRIZZO",
    "EMAIL_ADDRESS": "EMAIL E_MAIL MAIL E_MAIL_ADDRESS COURRIEL",
    "PHONE_NUMBER": "PHONE TEL TELEPHONE MOBILE FAX TELEFON TELEFONNUMMER TELEFONO",
    "USER_HANDLE": "HANDLE USERNAME USER_NAME NAME_USERNAME",
    "IP_ADDRESS": "IP IPV4 IPV6",
    "IBAN": "IBAN_CODE",
    "CREDIT_CARD": "CARD_NUMBER CREDIT_CARD_NUMBER CREDITCARDNUMBER KREDITKARTE",
    "BANK_ACCOUNT": "ACCOUNT_NUMBER US_BANK_NUMBER KONTONUMMER",
    "DATE_OF_BIRTH": "DOB BIRTH_DATE BIRTHDATE BIRTHDAY GEBURTSDATUM DATE_DE_NAISSANCE"
    " DATA_DI_NASCITA",
    "US_SSN": "SSN",
    "CH_AHV": "AHV AVS AHV_NUMMER",
    "IT_FISCAL_CODE": "CODICE_FISCALE",
    "ID_NUMBER": "PASSPORT PASSPORT_NUMBER",
    "CASE_NUMBER": "DOCKET AKTENZEICHEN",
    "SECRET": "PASSWORD API_KEY",
}
_TYPE_OF = {word: name for name in BUILT_IN for word in [name, *_SYNONYMS.get(name, "").split()]}

# Labels of the common tag sets that no built-in type looks for.
_NOT_SOUGHT = re.compile(
    "AGE|CARDINAL|CODE|COURT|CREATIVE_WORK|CURRENCY|DATE|DATE_?TIME|DATUM|DEM|EVENT|FAC|GOVERNMENT"
    "|GROUP|LANGUAGE|LAW|LEGISLATION(_ACT)?|MISC|MISCELLANEOUS|MONEY|NATIONALITY|NO?RP|ORDINAL|OTH"
    "|OTHER|PERCENT|PRODUCT|PROFESSION|QUANTITY|TIME|(NAME_)?TITLE|URL|WORK_OF_ART"
    "|(PER|ORG|LOC|OTH)(PART|DERIV)"
)


def label_name(typed: str) -> str:
    """One spelling for `e-mail`, `E-Mail ` and `E_MAIL`."""
    if TYPE_NAME.fullmatch(typed):
        return typed
    letters = (c for c in unicodedata.normalize("NFKD", typed) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", "_", "".join(letters).upper()).lstrip("_")[:40].rstrip("_")


def built_in_type(label: str) -> str | None:
    name = re.sub(r"_?\d+$", "", label)
    return _TYPE_OF.get(label) or _TYPE_OF.get(name) or _TYPE_OF.get(name.removesuffix("S"))


def suggested_type(label: str) -> str | None:
    """None for a label that is not scored.

    A label that we have never heard of is scored under its own name: whoever marked those
    values wants them masked, and leaving them out would hide their leaks.
    """
    if ours := built_in_type(label):
        return ours
    return None if _NOT_SOUGHT.fullmatch(label) else own_type(label)


def own_type(label: str) -> str:
    own = re.sub(r"_(?=\d)", "", label)
    return own if TYPE_NAME.fullmatch(own) else "CONFIDENTIAL"
