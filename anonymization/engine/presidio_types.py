"""Where Presidio's types differ from ours. All others have the same name on both sides."""

RENAMED = {"IBAN_CODE": "IBAN", "CRYPTO": "CRYPTO_WALLET"}

# Types of Presidio's that are one case of a type of ours.
NARROWER = {
    "US_BANK_NUMBER": "BANK_ACCOUNT",
    "US_PASSPORT": "ID_NUMBER",
    "US_DRIVER_LICENSE": "ID_NUMBER",
}

# Who asks for a type of Presidio's also means these of ours.
PARTS = {
    "LOCATION": ["ADDRESS"],
    "URL": ["PROFILE_URL"],
    "DATE_TIME": ["DATE_OF_BIRTH"],
} | {name: [ours] for name, ours in NARROWER.items()}
