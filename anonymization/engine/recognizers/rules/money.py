"""IBANs, cards, bank accounts and crypto wallets."""

from presidio_analyzer.predefined_recognizers import CryptoRecognizer
from stdnum import ean, iban, luhn, numdb

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    END,
    GAP,
    REFERENCE,
    START,
    combined,
    digits,
    is_long_reference,
    is_reference,
)

_BITCOIN = CryptoRecognizer()
_LAST_DIGITS = (
    r"(?: (?i:number|no\.?))?(?: (?i:(?:that |which |qui |che )?(?:ending|ends|endet|endend"
    r"|se termin\p{L}{1,3}|fini\p{L}{1,5}|termina\p{L}{0,3})(?: \p{L}{2,4})?"
    r"|mit (?:der|den) End\p{L}{3,7}):? (?P<value>\d{4})"
    rf"|:? \(?(?P<value>(?:[xX*•]{{1,12}}+[ -]?){{1,4}}+\d{{4}})| ?\.\.\.(?P<value>\d{{4}})){END}"
)


def _iban_length(country: str) -> int:
    """From the registry's layout of the account part, such as "8!n10!n"; 0 for no country."""
    layout = numdb.get("iban").info(country.upper())[0][1].get("bban")
    return 4 + sum(int(digits(part) or 0) for part in layout.split("!")) if layout else 0


def _whole_iban(value: str) -> str:
    """As many characters as that country's IBANs have: a word may follow after a space."""
    length = _iban_length(value[:2])
    ends = [end for end, character in enumerate(value, 1) if character.isalnum()]
    if not length or len(ends) < length:
        return ""
    whole = value[: ends[length - 1]]
    # With small letters or no end it is a hash or runs into a word, unless the checksum holds.
    plain = whole[2:] == whole[2:].upper() and not value[len(whole) :][:1].isalnum()
    return whole if len(digits(whole)) >= 8 and (plain or _is_iban(whole)) else ""


def _is_iban(value: str) -> bool:
    return iban.is_valid(value, check_country=False)


def _is_card(value: str) -> bool:
    number = digits(value)
    if len(number) == 13 and ean.is_valid(number):  # far more often a product's bar code
        return False
    return 12 <= len(number) <= 19 and len(set(number)) > 1 and luhn.is_valid(number)


RULES = (
    Rule(
        "iban",
        "IBAN",
        rf"{START}[A-Za-z]{{2}} ?\d\d(?:(?:[ .-]|\r?\n)?[A-Za-z\d]){{11,32}}",
        score=1.0,
        digits=7,
        reach=(16, 24),
        cut=_whole_iban,
        check=_is_iban,
        doubted=0.6,
        examples=(
            "IBAN ⟦DE89 3704 0044 0532 0130 00⟧ BIC COBADEFF",
            "to ⟦GB82WEST12345698765432⟧.",
            "⟦ch93 0076 2011 6238 5295 7⟧ bitte",
            "⟦FR14 2004 1010 0505 0001 3M02 606⟧",
            "⟦IT60 X054 2811 1010 0000 0123 456⟧",
            "mistyped: ⟦DE89 3704 0044 0532 0130 01⟧",
        ),
        near_misses=("ZZ89 3704 0044 0532", "de41c0ffee1234567890ab", "at 10 we had 12345678 rows"),
    ),
    Rule(
        "iban_labelled",
        "IBAN",
        GAP + REFERENCE,
        score=0.6,
        after="iban",
        check=lambda value: len(digits(value)) >= 8,
        examples=("IBAN: ⟦DE89 3704 0044 0532 013⟧, one short",),
        near_misses=("An IBAN is 22 characters",),
    ),
    Rule(
        "card",
        "CREDIT_CARD",
        rf"{START}(?:[2-6]\d{{3}}(?P<gap>[ .-]| - |\r?\n)(?:\d{{4}}[ .\n-]{{1,3}}\d{{4}}(?P=gap)"
        r"(?:\d{4}(?:(?P=gap)\d{3}(?=[.,]|$))?|\d{1,3})|\d{6}(?P=gap)\d{4,5})|[3-6]\d{12,18}"
        rf"|2[1-7]\d{{13,14}}|1800\d{{11}}|(?:50|5[6-8]|6[37]|06)\d{{10}}){END}",
        score=0.95,
        digits=8,
        reach=(10, 14),
        check=_is_card,
        examples=(
            "pay ⟦5555 5555 5555 4444⟧, today",
            "⟦4111111111111111⟧ 12/29",
            "⟦3782-822463-10005⟧",
            "row 12 ⟦4111 1111 1111 1111⟧ 123 ok",
        ),
        near_misses=(
            "4111111111111112",
            "1700000000000",
            "2021 2022 2023 2024",
            "0.4111111111111111",
        ),
    ),
    Rule(
        "card_mistyped",
        "CREDIT_CARD",
        rf"{START}(?<!\d )(?:4\d{{3}}|5[1-5]\d\d|6011|35\d\d)([ -])\d{{4}}\1\d{{4}}\1\d{{4}}{END}"
        r"(?! \d{4})",
        score=0.5,
        digits=16,
        examples=("⟦4111 1111 1111 1112⟧",),
        near_misses=("1024 4096 8192 1024 2048",),
    ),
    Rule(
        "card_labelled",
        "CREDIT_CARD",
        rf"{GAP}(?:\p{{L}}{{1,12}} ){{0,3}}?"
        rf"(?P<value>\d{{4}}(?:[ -]?[\d*xX•]){{7,14}}[ -]?\d){END}",
        score=0.7,
        after="""card, *credit card, debit card, card number, card no, cc, cc number, pan, visa,
            mastercard, amex, maestro, *kreditkarte, *karten nummer, karten nr, karte, carte, cb,
            carta""",
        examples=("card no. ⟦9111 1111 1111 1112⟧", "Kreditkarte: ⟦4111 11** **** 1112⟧"),
        near_misses=("a card with 16384 cores",),
    ),
    Rule(
        "card_ending",
        "CREDIT_CARD",
        _LAST_DIGITS,
        score=0.5,
        after="card, visa, mastercard, amex, karte, kreditkarte, carte, cb, carta",
        examples=("my card ending in ⟦4417⟧", "CB ⟦****4417⟧", "Karte mit der Endung ⟦4417⟧"),
        near_misses=("the card ends in May",),
    ),
    Rule(
        "last_four_digits",
        "CREDIT_CARD",
        rf"(?:(?: digits)? (?:of|on) (?:\p{{L}}{{2,6}} ){{0,2}}card|(?=[\"']?:))"
        rf"{GAP}(?P<value>\d{{4}}){END}",
        score=0.5,
        after="last four, last 4",
        examples=("the last 4 digits of my card are ⟦4417⟧", "card_last4: ⟦4417⟧"),
        near_misses=("the last four of 2019",),
    ),
    Rule(
        "bank_account",
        "BANK_ACCOUNT",
        GAP + REFERENCE,
        after=combined("*account, acct, acc, a/c, routing, transit, aba", "number, no, nr, num")
        + combined("*konto, kto, depot", "nummer, nr")
        + combined("numéro de, n° de, no de, numero di, numero del, n. di", "compte, conto")
        + """bank account, checking account, savings account, bankleitzahl, blz, bankverbindung,
            postkonto, postcheckkonto, compte bancaire, compte n°, conto corrente, conto n, bsb,
            bban, c/c""",
        check=is_reference,
        examples=(
            "Account number: ⟦31926819⟧",
            "routing number is ⟦021000021⟧",
            "Kontonr. ⟦532 013 000⟧, BLZ ⟦370 400 44⟧",
            "numéro de compte : ⟦0500013M026⟧",
        ),
        near_misses=("The account number was changed in 2019", "bank account: 25000 EUR"),
    ),
    Rule(
        "bank_account_after_noun",
        "BANK_ACCOUNT",
        GAP + REFERENCE,
        score=0.65,
        after="account, acct, a/c, routing, aba, *konto, kto, compte, rib, ccp, conto",
        check=lambda value: len(digits(value)) >= 7 and is_long_reference(value),
        examples=("into account ⟦31926819⟧ today", "Konto ⟦80-2222-5⟧"),
        near_misses=("take into account 12000 rows",),
    ),
    Rule(
        "account_ending",
        "BANK_ACCOUNT",
        _LAST_DIGITS,
        score=0.5,
        after="account, acct, checking, savings, iban, *konto, compte, conto",
        examples=("my account ending in ⟦7730⟧", "to savings ...⟦7730⟧"),
        near_misses=("the account ends in May",),
    ),
    Rule(
        "sort_code_and_account",
        "BANK_ACCOUNT",
        rf"{START}\d\d-\d\d-\d\d,? \d{{8}}{END}",
        score=0.6,
        shapes=("00-00-00 00000000", "00-00-00, 00000000"),
        examples=("Paid to ⟦60-16-13 31926819⟧",),
        near_misses=("2024-03-02 31926819",),
    ),
    Rule(
        "sort_code",
        "BANK_ACCOUNT",
        rf"{GAP}(?P<value>\d\d[ -]?\d\d[ -]?\d\d(?:,? \d{{8}})?){END}",
        after="sort code",
        examples=("sort code ⟦60-16-13⟧",),
        near_misses=("sort code by 10",),
    ),
    Rule(
        "bitcoin",
        "CRYPTO_WALLET",
        rf"\b{_BITCOIN.PATTERNS[0].regex}\b",
        score=0.95,
        long_word=True,
        check=_BITCOIN.validate_result,
        examples=(
            "send to ⟦1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2⟧.",
            "⟦bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq⟧",
        ),
        near_misses=("1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN3", "3f786850e387550fdab836ed7e6dc881"),
    ),
    Rule(
        "ethereum",
        "CRYPTO_WALLET",
        r"\b0x(?!0{20})[\da-fA-F]{40}\b",
        long_word=True,
        examples=("⟦0x52908400098527886E0F7030069857D2E4169EE7⟧",),
        near_misses=("0x7ffee3b4a8c0", "0x" + "0" * 40),
    ),
    Rule(
        "wallet_labelled",
        "CRYPTO_WALLET",
        rf"(?: address| adresse)?{GAP}(?P<value>[A-Za-z\d]{{26,106}})\b",
        score=0.6,
        after="wallet, bitcoin, btc, ethereum, eth, litecoin, monero, solana, portefeuille, "
        "portafoglio",
        examples=("BTC address: ⟦1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN3⟧",),
        near_misses=("wallet: 12",),
    ),
)
