"""API keys, tokens, private keys and passwords."""

import re

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    ANSWER,
    END,
    GAP,
    MARKUP,
    combined,
    is_unusual,
)
from anonymization.engine.vocabulary import spelling, words

_ASSIGNED = (
    rf"""(?::?(?:{MARKUP}:?){{1,4}}+=?|\\?["'\]*]{{0,2}}(?:: ?str)? {{0,20}}"""
    r"(?::=|=>|[:=](?![=:])|>(?=[^<\n]{3,200}</)|\||\t))"
    r"[ \t*]{0,20}+"
    r"""(?:b?\\?(?P<quote>["'`])(?P<value>(?:(?!\\?(?P=quote))[^\n]){3,}+)\\?(?P=quote)"""
    r"""|(?P<value>[^\s"'`<(\[{][^\s"'`<]{2,}+))"""
)
# What people make up to meet a password policy: small letters, and digits or a sign.
_MIXED = (
    r"(?=\S{0,63}\p{Ll}{2})(?=\S{0,63}(?:\d{3}|\d\S{0,9}[!#$%*]|[!#$%*@]\S{0,9}\d))"
    r"[^\s\"'`]{7,64}+"
)
_STANDS_FOR_ONE = re.compile(
    r"(?i)^![a-z]*password$|^[$%]\(?[a-z_]+\)?s?$|^\$?\{|^\$\(|^<.*>$|^\[.*\]$|^(.)\1*$|\.\.\."
    r"|x{6}|\*{3}"
    r"|^(?:your|my|the|new|old|some|example|dummy|fake|test)?[ _-]?(?:api[ _-]?)?"
    r"(?:password|passwd|secret|token|key)(?:[ _-]here)?$"
)
_CODE = re.compile(
    r"(?i)(?:\*\)?)?[a-z_][\w.]*[(\[].*|\*[a-z_]+|[a-z_]+(?:\.[a-z_]+)+|[a-z_]*(?:passw|pwd|secret|token|key)[a-z_]*\d?"
    r"|[a-z]+(?:_[a-z]+)+|(?:https?:/|\.{0,2})/[\w./-]*"
    r"|(?:iso|rfc|sha|aes|pbkdf|argon|utf)-?\d{1,5}(?:id)?"
)


def _to_its_end(value: str) -> str:
    """Without what follows in a query, a connection string or a call."""
    return re.split(r"[&;,][A-Za-z_ ]+=", value)[0].rstrip(",;.:)}\\")


def _is_password(value: str) -> bool:
    if _STANDS_FOR_ONE.search(value) or _CODE.fullmatch(value) or value.count(" ") > 4:
        return False
    if " " in value:
        return value.islower() or is_unusual(value)
    return spelling(value) not in words("code") and spelling(value) not in words("openers")


def _is_key(value: str) -> bool:
    if len(value) < 8 or " " in value or _STANDS_FOR_ONE.search(value):
        return False
    looks_random = any(map(str.isdecimal, value)) or len(re.findall("[a-z][A-Z]", value)) > 4
    return looks_random and not _CODE.fullmatch(value)


def _is_passphrase(value: str) -> bool:
    """Words with no grammar between them, unlike a hint such as "must be long"."""
    grammar = re.search(r"(?i)passw|[=|,{(\[#]|\.$|\b(?:be|must|too|zu|trop|non|nicht)\b", value)
    listed = words("openers") | words("code") | words("function_words")
    return not grammar and listed.isdisjoint(spelling(value).split())


def _is_no_word(value: str) -> bool:
    return _is_password(value) and not re.fullmatch(r"[^\W\d_]+(?:-[^\W\d_]+)*", value)


def _is_chosen_word(value: str) -> bool:
    """Not what one says about a password: "hashed", "scaduta"."""
    said = re.search(r"(?:ed|ing|ive|ble|less|ory|ary|al|ic|ly|ig|lich|en|[eé]e?|t[aoe]?)$", value)
    return (not said or value.istitle()) and is_unusual(value) and _is_password(value)


_PASSWORD = """*password, *passwd, *pwd, pass phrase, passcode, db pass, smtp pass, *passwort,
    *kennwort, mot de passe, mdp, parola d'ordine"""

RULES = (
    Rule(
        "api_key",
        "SECRET",
        r"(?<![A-Za-z\d-])(?:sk-[\w-]{20,}+|[sr]k_(?:live|test)_\w{10,}+"
        r"|(?:gh[pousr]|github_pat)_\w{20,}+"
        r"|(?:glpat|xox[abeprs]|xapp|pypi|xai|pplx|GOCSPX)-[\w-]{16,}+|(?:AKIA|ASIA)[A-Z\d]{16}\b"
        r"|(?:hf|npm|gsk|whsec|shpat|dop_v1|alk)_(?=[a-z_]{0,30}[A-Z\d])[\w-]{24,}+|AIza[\w-]{30,}+"
        r"|(?:ya29|hvs)\.[\w.-]{20,}+|SG\.[\w-]{16,40}+\.[\w-]{16,}+"
        r"|hooks\.slack\.com/services/[\w/]{20,}+)(?<!\.)",
        score=0.95,
        at="""sk, rk, ghp, gho, ghu, ghs, ghr, github pat, glpat, xox*, xapp, pypi, xai, pplx,
            gocspx, akia*, asia*, hf, npm, gsk, whsec, shpat, dop, alk, aiza*, ya29, hvs, sg,
            hooks slack""",
        check=lambda value: (
            not re.fullmatch(r"[a-z_-]{1,}|.*(?:xxxxxx|XXXXXX).*", value)
            or bool(re.search("[a-w]{20}", value))
        ),
        examples=(
            "use ⟦sk-proj-" + "Ab3dE6gH9j" * 4 + "⟧ here",
            "⟦ghp_" + "Ab3dE6gH9" * 4 + "⟧",
            "⟦AKIA" + "IOSFODNN7EXAMPLE⟧",
        ),
        near_misses=(
            "sk-learn-compatible-estimators",
            "task-0123456789abcdefghijk",
            "ASIA PACIFIC",
        ),
    ),
    Rule(
        "json_web_token",
        "SECRET",
        r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++){0,3}",
        score=0.95,
        at="eyj*",
        examples=("⟦eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMiJ9.c2lnbmF0dXJl⟧.",),
        near_misses=("eyJhbGciOiJIUzI1NiJ9",),
    ),
    Rule(
        "private_key",
        "SECRET",
        r"(?<=(?P<lead>-----))BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]++|-(?!----))++-----END [A-Z\d ]{10,40}-----"
        r"|(?:(?:\s|\\[nr]){0,20}+[A-Za-z\d+/=]{16,}+)++)",
        score=1.0,
        at="begin",
        examples=(
            "⟦-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow+AbC/9\n-----END RSA PRIVATE KEY-----⟧\n",
            "⟦-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B⟧ and it is cut off",
        ),
        near_misses=("-----BEGIN PUBLIC KEY-----\nMIIBIjANBgkqhkiG9w0B\n-----END PUBLIC KEY-----",),
    ),
    Rule(
        "password_in_url",
        "SECRET",
        r"://[^\s/:@]{0,128}+:(?P<value>(?!\d{1,5}/)[^\s\"']{1,256})@(?=[\w\[])",
        score=1.0,
        shapes=("://",),
        reach=(0, 390),
        check=lambda value: not _STANDS_FOR_ONE.search(value),
        examples=("postgres://app:⟦s3cr@t!⟧@db.internal:5432/x", "redis://:⟦hunter⟧@cache"),
        near_misses=("http://host:8080/@me", "postgres://app:${PASSWORD}@db/x"),
    ),
    Rule(
        "password_assigned",
        "SECRET",
        # Unquoted, a plain word counts only where nothing follows it: "Password: must be long".
        rf"{_ASSIGNED}(?!(?<=[ :]\p{{L}}{{1,30}}) \p{{L}})",
        after=_PASSWORD,
        cut=_to_its_end,
        check=_is_password,
        examples=(
            "DB_PASSWORD=⟦tr0ub4dor&3⟧",
            '{"password": "⟦correct horse battery⟧"}',
            "Server=db;Pwd=⟦Xy7!q⟧;Encrypt=true",
            "Passwort: ⟦sonnenschein⟧",
        ),
        near_misses=(
            "password = os.environ['PW']",
            "def login(password: str)",
            "connect(password=password)",
            "password: ${DB_PASSWORD}",
            "Password: must be long",
        ),
    ),
    Rule(
        "passphrase",
        "SECRET",
        r": (?P<value>[^\s\"']{2,30}+(?: [^\s\"']{2,30}+){1,7})(?=\r?$)",
        score=0.6,
        after=_PASSWORD,
        check=_is_passphrase,
        examples=("password: ⟦correct horse battery staple⟧",),
        near_misses=(
            "password: at least twelve letters",
            "password: str | None",
            "password: ${{ secrets.DB }}",
        ),
    ),
    Rule(
        "password_in_prose",
        "SECRET",
        rf"(?:{ANSWER}|(?:(?: [\p{{L}}-]{{1,12}}){{0,5}}?"
        r"(?: (?i:is|was|to|be|from|of|ist|lautet|war|auf|est|è):?| ?:)|,)? )[\"'“„«`(]?"
        r"(?P<value>[^\s\"'“”»`]{4,128}+)(?<=[\d!@#$%&*]\S{0,128})"
        r"(?: to (?P<value>[^\s\"']{4,128}+)(?<=[\d!@#$%&*]\S{0,128}))?",
        score=0.7,
        after=_PASSWORD + ", pw",
        cut=_to_its_end,
        check=lambda value: _is_no_word(value.rstrip("!?")) and len(value) > 5,
        examples=(
            "my password is ⟦Winter2024!⟧",
            "Das Passwort für das WLAN lautet ⟦k7#mPq2⟧.",
            "I changed the password from ⟦Winter2024⟧ to ⟦Spring2025⟧.",
        ),
        near_misses=("my password is wrong!", "the password is too short"),
    ),
    Rule(
        "password_nearby",
        "SECRET",
        rf"(?:,? [\p{{L}}'’-]{{1,15}}+){{1,3}}? (?P<value>{_MIXED})",
        score=0.55,
        after=_PASSWORD + ", pw",
        cut=_to_its_end,
        check=_is_no_word,
        examples=("mot de passe provisoire ⟦Soleil#4821⟧.",),
        near_misses=("password hashing with Argon2id", "password policy of ISO27001"),
    ),
    Rule(
        "password_after_address",
        "SECRET",
        rf"(?<=@[\w.-]{{4,64}})(?: / |:)(?P<value>{_MIXED})",
        score=0.55,
        shapes=("@",),
        reach=(0, 100),
        cut=_to_its_end,
        check=lambda value: _is_no_word(value) and not re.search(r"[/:]|@.*\.", value),
        examples=("ab@example.org / ⟦Thistle1961!⟧",),
        near_misses=("git@example.org:Team2024/x.git", "ab@example.org / Cd1961@example.org"),
    ),
    Rule(
        "key_nearby",
        "SECRET",
        r"(?: [\p{L}'’-]{1,15}+){0,4}? ?:? [\"'`]?(?P<value>[\w+/-]{20,200}+=*+)",
        score=0.55,
        after="token, api key, secret, api schlüssel, clé api, jeton, chiave api",
        check=lambda value: _is_key(value) and re.search(r"(?:\d[A-Za-z]{1,6}){3}", value),
        examples=("the new token for staging: ⟦tk_4Qv7mA3pWy82KnTb05⟧",),
        near_misses=("token for feature-branch-2024-release",),
    ),
    Rule(
        "password_of_words",
        "SECRET",
        r"(?: [\p{L}-]{1,12}){0,5}? (?i:is|ist|lautet|est|è):? (?P<value>\p{L}{6,40}+)"
        r"(?=[.,!]|\r?$| (?:and|btw|und|et|e)\b)",
        score=0.5,
        after=_PASSWORD + ", pw, security answer",
        check=_is_chosen_word,
        examples=("The password for the guest wifi is ⟦tangerinemoon⟧.",),
        near_misses=("The password is unhashed.", "La password è scaduta."),
    ),
    Rule(
        "password_quoted",
        "SECRET",
        r"(?: (?i:is|was|to|ist|lautet|est|è))? (?:[\"“„]|« ?)"
        r"(?P<value>[^\"“”»\n]{4,60}?)(?:[\"“”]| ?»)",
        score=0.6,
        after=_PASSWORD,
        check=lambda value: _is_password(value) and _is_passphrase(value),
        examples=('with the password "⟦summer rain⟧"',),
        near_misses=('the password "must be long"',),
    ),
    Rule(
        "password_after_user",
        "SECRET",
        r"(?::| is| are)? [\w.@-]{3,64}+ / (?P<value>[^\s\"']{6,64}+)",
        score=0.6,
        after="login, log in, creds, credentials, user pass, zugang, zugangsdaten, identifiants, "
        "credenziali",
        cut=_to_its_end,
        check=_is_no_word,
        examples=("login: admin / ⟦Xk29!pq7⟧",),
        near_misses=("login: email / password",),
    ),
    Rule(
        "password_by_short_name",
        "SECRET",
        rf"(?<=(?:_|^[ \t\"-]{{0,20}}|[,{{] ?\"?)\p{{L}}{{2,4}}){_ASSIGNED}",
        score=0.6,
        after="pass, pw, psw, pswd",
        cut=_to_its_end,
        check=lambda value: len(value) > 5 and not value.isdecimal() and _is_no_word(value),
        examples=("REDIS_PASS=⟦k9sLq22x⟧", "user: ab\npass: ⟦Winter!24⟧"),
        near_misses=("pass: true", "first pass: 1200ms"),
    ),
    Rule(
        "random_value_assigned",
        "SECRET",
        rf"(?<=[A-Z]_[A-Z]{{3,4}}|(?i:session[ _]?id|session|cookie)){_ASSIGNED}",
        score=0.6,
        after="key, auth, salt, sid, session id, session, cookie",
        cut=_to_its_end,
        check=lambda value: _is_key(value) and re.search(r"[A-Za-z\d+/]{20}", value),
        examples=("WEATHER_KEY=⟦b71c0e99a4d24f1f8c3a5e6d⟧",),
        near_misses=("SORT_KEY=created_2024",),
    ),
    Rule(
        "password_in_command",
        "SECRET",
        r"(?:(?<=curl)[^\n|;]{0,200}? (?:-u|--user) ?[\"']?[\w.@-]{1,64}:"
        r"|(?<!curl)[^\n|;]{0,200}? -p(?:(?<=sshpass -p) )?[\"']?)"
        r"(?P<value>[^\s\"']{3,128})",
        after="curl, mysql, mysqldump, mariadb, sshpass",
        check=lambda value: not _STANDS_FOR_ONE.search(value),
        examples=(
            "curl -s -u admin:⟦hunter22⟧ https://example.org",
            "mysql -u root -p⟦S3cret!⟧ shop",
        ),
        near_misses=("mysql -u root -p shop", "curl -u admin:$PASSWORD https://example.org"),
    ),
    Rule(
        "key_assigned",
        "SECRET",
        rf"(?:{_ASSIGNED}| (?i:is|ist|lautet|est|è):? [\"'`]?(?P<value>[\w.+/=-]{{12,}}+))",
        score=0.8,
        after="""*secret, *token, *api key, *secret key, secret key base, *access key, *private key,
            auth key, account key, signing key, encryption key, master key, license key,
            licence key, app key, subscription key, credentials, jsessionid, phpsessid,
            api schlüssel, clé api, chiave api""",
        cut=_to_its_end,
        check=_is_key,
        examples=(
            "aws_secret_access_key = ⟦wJalrXUtnFEMI/K7MDENG/bPxRfiCY⟧",
            "?access_token=⟦9f8e7d6c5b4a3210⟧&page=2",
            "apiKey: '⟦a1b2-c3d4-e5f6⟧',",
        ),
        near_misses=(
            "token = tokens[0]",
            'api_key="YOUR_API_KEY"',
            "max_token: 4096",
            "token: next_token",
        ),
    ),
    Rule(
        "authorization_header",
        "SECRET",
        r"(?<=Bearer|bearer|(?i:authorization)\W{1,5}\w{5}) (?P<value>[\w.~+/-]{12,}+=*+)",
        after="bearer, basic, token",
        cut=_to_its_end,
        check=_is_key,
        examples=(
            "Authorization: Bearer ⟦mF_9.B5f-4.1JqM⟧",
            "Authorization: Basic ⟦YWxhZGRpbjpvcGVu1⟧",
        ),
        near_misses=("Bearer authentication", "Bearer YOUR_ACCESS_TOKEN"),
    ),
    Rule(
        "pin",
        "SECRET",
        r"(?<!\bpin(?! (?:is|code|number|(?!19|20)\d{4})|[\"':])|\b[Tt]an)"
        rf"{GAP}"
        rf"(?P<value>\d{{3,8}}(?:[ -]\d{{3,4}})?|\d{{1,4}}[AB]\d{{1,4}}){END}",
        score=0.6,
        after="""pin, pin code, cvv, cvc, security code, verification code, one time code, otp, puk,
            geheimzahl, prüfziffer, sicherheitscode, cryptogramme, code secret,
            codice di sicurezza, tan, digicode, code confidentiel, code d'accès,
            code de vérification, codice di verifica, codice di accesso, pin bancomat,"""
        + combined(
            """door, gate, alarm, access, entry, lockbox, safe, unlock, backup, recovery, 2fa, mfa,
            authentication, tür, zugangs, bestätigungs, freischalt""",
            "code",
        ),
        examples=("My PIN is ⟦4821⟧.", "CVV: ⟦417⟧"),
        near_misses=("connect pin 13", "pin 2024"),
    ),
)
