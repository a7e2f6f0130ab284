"""E-mail addresses, handles, profile links and IP addresses."""

import ipaddress
import re

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import ANSWER, FIELD, is_known, is_unusual
from anonymization.engine.vocabulary import is_common, spelling, words

_DOMAIN = r"(?:[\w-]{1,63}+\.){1,8}(?:xn--[a-z\d-]{1,59}|\p{Latin}{2,63}|\p{L}{2,63})"
_FILE_NAME = r"(?![\w.-]{1,63}\.(?:png|jpe?g|gif|svg|webp|js|css|service|tgz)\b(?!\.\w))"
_DOT = r"(?i: ?[(\[{<] ?(?:dot|punkt|point|punto|\.) ?[)\]}>] ?| (?:dot|punkt) )"
_HANDLE = r"[\p{L}\d_][\w-]{0,38}+(?:\.[\w-]{1,30}+){0,3}+"
_SCHEME = r"(?<=(?P<lead>(?:https?://)?(?:\b[a-z]{1,3}\.)?))(?<![\w-]|\w{4}\.)"
_PATH = r"[\w%.@~+-]{1,100}(?<![.-])"
_VARIABLE = r"(?i)user|name|login|handle|^self\.|^(?:my|your|example|test)[_-]|\..*\..*\."
_RESOLVERS = frozenset({"1.1.1.1", "1.0.0.1", "8.8.8.8", "8.8.4.4", "9.9.9.9", "169.254.169.254"})


def _is_an_address_of_someone(value: str) -> bool:
    try:
        address = ipaddress.ip_address(re.sub(r"\b0+(?=\d+\b)", "", value))
    except ValueError:
        return False
    shared = address.is_loopback or address.is_unspecified or value in _RESOLVERS
    return not shared and not value.startswith(("255.", "0.")) and not value.endswith(".0.0")


def _is_handle(value: str) -> bool:
    name = value.removeprefix("@").strip()
    if not re.search(r"[^\W\d_]{2}", name) or re.fullmatch(r"\d+[apm]+|v?\d+x?", name):
        return False
    return spelling(name) not in words("code") and not (is_common(name) or is_known(name))


def _is_user_name(value: str) -> bool:
    variable = re.search(_VARIABLE, value)
    return _is_handle(value) and (not variable or any(map(str.isdecimal, value)))


def _is_mention(value: str) -> bool:
    parts = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", value)
    return _is_handle(value) and is_unusual(parts)


RULES = (
    Rule(
        "email",
        "EMAIL_ADDRESS",
        r"(?<=(?P<lead>\w(?:[\w.+%'’-]|(?<!=[\w.+-]{0,64})&){0,127}))"
        r"(?<!://[^\s/@:]{0,64}:[^\s/]{1,128}|\bgit)"
        rf"@{_FILE_NAME}{_DOMAIN}",
        score=1.0,
        shapes=("@",),
        reach=(0, 130),
        examples=(
            "Write to ⟦odile.brankov@example.org⟧.",
            "<⟦d.o'fallon+tax@mail.firm.internal⟧>",
            "an ⟦jürg.käser@bücher.example⟧, danke",
            "?to=⟦a@b.co⟧&cc=⟦c@d.co⟧",
            "'⟦kim@example.photography⟧'",
        ),
        near_misses=("npm i react@18.2.0", "logo@2x.png", "git@github.com:a/b.git", "a @ b.T"),
    ),
    Rule(
        "email_spelt_out",
        "EMAIL_ADDRESS",
        rf"(?<=(?P<lead>\w[\w.+-]{{0,63}}(?:{_DOT}\w{{1,30}}){{0,3}} ?[(\[{{<]? ?))"
        rf"(?:(?<=[(\[{{<] ?)\w{{2,10}} ?[)\]}}>] ?(?:[\w-]{{1,63}}+(?:\.|{_DOT})){{1,4}}"
        rf"|(?<= )at (?:[\w-]{{1,63}}+{_DOT}){{1,4}})[a-z]{{2,12}}\b",
        at="at, arobase, chiocciola",
        examples=("⟦ines.varga [at] example.org⟧", "mail ⟦ines at example dot org⟧ today"),
        near_misses=("look at example.org", "at the dot"),
    ),
    Rule(
        "mention",
        "USER_HANDLE",
        # Alone on a line before more code, or before a bracket, it is a decorator or a variable.
        r"(?<![\w@/\\$=+`~-]|\w>|>>> |\w[.\"']|= |\w [<>] )"
        r"(?!(?<=^[ \t+-]{0,40})@[\w.]{1,80}+\s{1,80}+"
        r"(?:@|(?:async|def|class|public|private|protected|fun|func|export|var|void|static)\b))"
        rf"@(?:{_HANDLE}(?:@{_DOMAIN})?| (?=\w{{0,20}}(?:_|\p{{Ll}}[\p{{Lu}}\d]))\w{{4,30}}+)"
        r"(?![(/\[]| ?[=<{}]| [-+|*]=| (?:DATE|INT|N?VARCHAR)"
        r"| [A-Z]\w{1,30} [a-z]\w{0,30}\)[ ;]?[{\n])",
        score=0.7,
        shapes=("@",),
        reach=(0, 45),
        check=_is_handle,
        examples=("thanks ⟦@mirela_s⟧!", "⟦@tquill88⟧ can you look?", "⟦@wren@social.example⟧"),
        near_misses=(
            "@functools.cache\ndef f(): ...",
            "@login_required\ndef view(): ...",
            "npm i @angular/core",
            " * @param x",
            "@Override",
            "meet @ 10, or @5pm",
            "@everyone",
        ),
    ),
    Rule(
        "user_name",
        "USER_HANDLE",
        rf"(?:{FIELD}|=|(?<=(?i:name)){ANSWER}(?=\S{{3,40}}\r?$)"
        r"|(?<!(?i:user|benutzer|login)) (?i:is|ist|lautet|est|è):? [\"'“„]?"
        rf"| [\"'“„])@?(?P<value>{_HANDLE}(?:#\d{{4}})?)(?![(\[@/])",
        score=0.7,
        after="""user name, user id, user, login, log in name, screen name, nick name, gamer tag,
            handle, account name, skype, discord, telegram, instagram, snapchat, twitter,
            benutzer name, nutzer name, benutzer kennung, benutzer, anmelde name, nom d'utilisateur,
            identifiant, pseudo, nome utente, utente, insta, tiktok, venmo, cashapp, my github,
            my snap, psn, twitch, user account, logged in as, signed in as""",
        check=lambda value: _is_user_name(value) and (is_unusual(value) or not value.isalpha()),
        examples=('{"userName": "⟦hespedal⟧"}', "My username is ⟦quill_88⟧.", "Login: ⟦m.stroud⟧"),
        near_misses=("username: str", "user=request.user", "The user is offline", "user: root"),
    ),
    Rule(
        "user_name_in_prose",
        "USER_HANDLE",
        r" (?P<value>\p{L}{2,30}+(?:[._]\p{L}{1,20}+){0,2}+(?:[._#]?\d{1,6}+\p{L}{0,20}+)?+)"
        r"(?![\w(@])",
        score=0.6,
        after="""user name, user, login, benutzer name, benutzer, utilisateur, utente, utenza,
            logged in as, signed in as, angemeldet als, gamer tag, instagram, insta, tiktok,
            discord""",
        check=lambda value: not value.isalpha() and _is_user_name(value) and is_unusual(value),
        examples=("Reset the user ⟦hespedal42⟧ please",),
        near_misses=("the user interface", "handle utf8 input"),
    ),
    Rule(
        "user_name_in_log",
        "USER_HANDLE",
        rf" (?:invalid user )?(?P<value>{_HANDLE})(?= from | by |\(uid)",
        score=0.6,
        after="password for, publickey for, invalid user, opened for user",
        check=_is_user_name,
        examples=("Accepted publickey for ⟦hespedal⟧ from there",),
        near_misses=("Failed password for root from there",),
    ),
    Rule(
        "reddit_user",
        "USER_HANDLE",
        r"(?<=(?:^|[\s(])/?)u/[A-Za-z][\w-]{2,19}\b(?![/.]\w)",
        score=0.6,
        shapes=(" a/aaa", " a/A"),
        reach=(2, 22),
        examples=("thanks to ⟦u/quill_48⟧!",),
        near_misses=("40 u/ml", "menu/items"),
    ),
    Rule(
        "home_folder",
        "USER_HANDLE",
        rf"(?<=(?<![\w.])/home|[/\\]Users)(?:/|\\{{1,2}})(?P<value>{_HANDLE})",
        score=0.6,
        after="home, users",
        check=lambda value: _is_user_name(value) and _is_mention(value),
        examples=("/home/⟦hespedal⟧/src", r"C:\Users\⟦m.stroud⟧\Desktop"),
        near_misses=("/home/ubuntu/app", "/home/user/x", r"C:\Users\Public", "GET /users/active"),
    ),
    Rule(
        "profile_url",
        "PROFILE_URL",
        rf"{_SCHEME}(?i:(?:linkedin\.com/(?:in|pub)/|xing\.com/profile/|reddit\.com/u(?:ser)?/"
        r"|bsky\.app/profile/|researchgate\.net/profile/|stackoverflow\.com/users/\d{1,12}/"
        r"|(?:youtube|tiktok|medium|threads)\.(?:com|net)/@|youtube\.com/(?:user|c|channel)/"
        r"|facebook\.com/(?:profile\.php\?id=|people/)|snapchat\.com/add/|orcid\.org/"
        r"|(?:facebook|fb|instagram|twitter|x|calendly|venmo|pinterest|patreon)\.com/"
        r"(?!(?:home|login|help|about|search|share|intent|settings|api)\b)"
        rf"|(?:t|wa|paypal|about)\.me/|linktr\.ee/|twitch\.tv/){_PATH}"
        r"|git(?:hub|lab)\.com/(?!(?:settings|features|login|pricing)\b)[\w-]{1,39}+(?!/[\w.]))",
        score=0.9,
        at="""linkedin, xing, reddit, bsky, researchgate, stackoverflow, youtube, tiktok,
            medium com, threads net, threads com, facebook, fb, snapchat, orcid, instagram, twitter,
            x com, calendly, venmo, pinterest, patreon, t me, wa me, paypal, about me, linktr,
            twitch, github, gitlab""",
        examples=(
            "See ⟦https://www.linkedin.com/in/wren-halloway-1b2⟧.",
            "⟦x.com/tquill⟧ and ⟦https://github.com/hespedal⟧",
        ),
        near_misses=("https://github.com/django/django", "dropbox.com/plans", "twitter.com/login"),
    ),
    Rule(
        "ipv4",
        "IP_ADDRESS",
        r"(?<![\w.]|(?i:version|section|clause|ziff(?:er|\.)|§|release|=="
        r"|[a-z]{3}/(?=\d{2,3}\.0\.))"
        r"[ :=\"'-]{0,4})\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d|(?<=\.0)/\d\d?\b)",
        score=0.8,
        shapes=("0.0.0", "0.00.0", "0.000.0"),
        reach=(7, 8),
        check=_is_an_address_of_someone,
        examples=("from ⟦203.0.113.57⟧:4431", "⟦10.4.0.7⟧ - - [", "http://⟦192.168.1.20⟧/x"),
        near_misses=("127.0.0.1", "10.1.0.0/16", "version 4.2.1.7", "1.3.6.1.4.1", "300.1.2.3"),
    ),
    Rule(
        "ipv6",
        "IP_ADDRESS",
        r"(?<![\w:])(?=[a-fA-F]{0,3}\d)[\da-fA-F]{4}(?::[\da-fA-F]{0,4}){2,7}(?<!:)(?![\w:])",
        score=0.8,
        shapes=("::", "a:0", "0:a", "A:0", "0:A", "0:0000", "0:000:", "a:aa", "A:AA"),
        reach=(36, 36),
        check=_is_an_address_of_someone,
        examples=("peer ⟦2001:db8::8a2e:370:7334⟧.", "[⟦2a02:1210:4c1:e00:1:22:333:4444⟧]:80"),
        near_misses=("std::vector", "::1", "12:30:45", "2024:10:30:45"),
    ),
)
