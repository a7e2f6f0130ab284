"""The built-in types, and the presets that switch them on."""

NAMES = frozenset({"PERSON", "ORGANIZATION", "LOCATION"})

BUILT_IN = {
    "PERSON": "Names of people",
    "ORGANIZATION": "Companies and other organizations",
    "LOCATION": "Towns and other places",
    "ADDRESS": "Street addresses, and postcodes with their towns",
    "EMAIL_ADDRESS": "E-mail addresses",
    "PHONE_NUMBER": "Phone and fax numbers",
    "USER_HANDLE": "User names and @handles",
    "PROFILE_URL": "Links to personal profiles",
    "IP_ADDRESS": "IP addresses",
    "IBAN": "IBANs",
    "CREDIT_CARD": "Payment card numbers",
    "BANK_ACCOUNT": "Bank account and routing numbers",
    "CRYPTO_WALLET": "Crypto wallet addresses",
    "DATE_OF_BIRTH": "Birth dates",
    "US_SSN": "US social security numbers",
    "CH_AHV": "Swiss AHV numbers",
    "FR_NIR": "French social security numbers",
    "DE_TAX_ID": "German tax IDs",
    "IT_FISCAL_CODE": "Italian fiscal codes",
    "UK_NINO": "UK National Insurance numbers",
    "UK_NHS": "UK NHS numbers",
    "ID_NUMBER": "Passport, licence, insurance, patient, customer and contract numbers",
    "CASE_NUMBER": "Case citations, dockets and court file numbers",
    "MATTER_NUMBER": "A firm's matter numbers",
    "SECRET": "API keys, tokens, private keys and passwords",
}

_ALL = frozenset(BUILT_IN)
_BANK = {"IBAN", "CREDIT_CARD", "BANK_ACCOUNT"}
_CONTACT = {"ADDRESS", "EMAIL_ADDRESS", "PHONE_NUMBER"}

PRESETS = {
    "standard": _ALL,
    "legal-us": NAMES | _CONTACT | _BANK | {"CASE_NUMBER", "MATTER_NUMBER"},
    "swiss": _ALL - {"ORGANIZATION"},
    "code": _ALL - NAMES,
}

# Given to text that looks like a placeholder which this request has already issued.
LITERAL = "LITERAL"
