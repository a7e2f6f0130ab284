"""The built-in rules. A new identifier is one more entry in one of these modules."""

from anonymization.engine.recognizers.rules import (
    addresses,
    births,
    hl7,
    identity,
    issued_numbers,
    legal,
    money,
    online,
    organizations,
    persons,
    phones,
    postcodes,
    secrets,
    spoken,
)

RULES = (
    *addresses.RULES,
    *births.RULES,
    *hl7.RULES,
    *identity.RULES,
    *issued_numbers.RULES,
    *legal.RULES,
    *money.RULES,
    *online.RULES,
    *organizations.RULES,
    *persons.RULES,
    *phones.RULES,
    *postcodes.RULES,
    *secrets.RULES,
    *spoken.RULES,
)
