"""Which parts of a message are attachments, and the text of those that are plain text."""

import base64
import binascii
import hashlib
import mimetypes
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from allonym.relay.body import Json

NOTICE = "(An attachment was removed here, because it could not be checked for personal data.)"
PAYLOADS = frozenset(["url", "image_url", "data", "file_data", "file_url", "file_id", "result"])
DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?(?:;[\w=.+-]+)*;base64,")

_MEDIA = frozenset(
    """
    image image_url input_image computer_screenshot input_audio audio_url video_url input_video
    container_upload image_generation_call input_video_reference
    """.split()  # noqa: SIM905
)
_TEXT_TYPE = re.compile(r"text/.+|application/(json|xml|x-yaml|yaml|x-ndjson)")


class TextFile(NamedTuple):
    text: str
    put: Callable[[str], None]


def is_attachment(part: Json) -> bool:
    kind = part.get("type")
    if kind == "document":
        source = part.get("source")
        return not (isinstance(source, dict) and source.get("type") in ("text", "content"))
    if kind == "inline":  # a skill, as a zip file
        return isinstance(part.get("source"), dict)
    return kind in ("file", "input_file") or (isinstance(kind, str) and kind in _MEDIA)


def fingerprint(part: Any) -> str:
    """Of an attachment's content alone, since clients replay its other fields as they like."""
    holders = [part, part.get("source")] if isinstance(part, dict) else []
    payloads = [
        str(h[key])
        for h in holders
        if isinstance(h, dict)
        for key in sorted(PAYLOADS)
        if h.get(key)
    ]
    return hashlib.sha256("\0".join(payloads).encode()).hexdigest() if payloads else ""


def text_file(part: Json) -> TextFile | None:
    """The attachment's text, if it is a base64 text file and nothing besides."""
    holder = part.get("file") or part.get("source") or part
    if not isinstance(holder, dict) or part["type"] in _MEDIA:
        return None
    keys = [key for name in (part, holder) for key in PAYLOADS & name.keys() if name[key]]
    if len(keys) != (2 if holder is part else 1) or not isinstance(
        payload := holder.get(keys[0]), str
    ):
        return None
    header = DATA_URL.match(payload)
    named = holder.get("media_type") or mimetypes.guess_type(str(holder.get("filename")))[0]
    prefix, media_type = (header[0], header[1]) if header else ("", named)
    if keys[0] not in ("data", "file_data") or not _TEXT_TYPE.fullmatch(str(media_type)):
        return None
    if (text := decoded(payload[len(prefix) :])) is None:
        return None

    def put(masked: str) -> None:
        holder[keys[0]] = prefix + base64.b64encode(masked.encode()).decode()

    return TextFile(text, put)


def decoded(payload: str) -> str | None:
    """None unless this is UTF-8 text in base64. UTF-16 would pass for it, but for its zeros."""
    try:
        text = base64.b64decode("".join(payload.split()), validate=True).decode()
    except (binascii.Error, ValueError):
        return None
    return None if "\0" in text else text
