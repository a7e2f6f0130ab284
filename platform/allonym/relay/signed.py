"""Blocks that a provider has signed or encrypted, and that may be dropped but never rewritten."""

from allonym.relay import attachments
from allonym.relay.body import Json
from allonym.relay.fields import SHAPES, Kind


def is_signed(part: Json) -> bool:
    return any(part.get(key) for key in ("signature", "encrypted_content", "data"))


def signed_texts(part: Json) -> dict[str, str]:
    """The fields of a block that its provider must get back unchanged, with their readable text.

    Some local servers put their reasoning where others put ciphertext, as it is or in base64.
    """
    kind = part.get("type")
    keys = ["encrypted_content"]
    if kind in ("redacted_thinking", "reasoning.encrypted"):
        keys.append("data")
    texts = {key: _readable(part[key]) for key in keys if isinstance(part.get(key), str)}
    for key in ("thinking", "text") if kind == "thinking" or part.get("signature") else ():
        if isinstance(part.get(key), str):
            texts[key] = part[key]
    return texts


def _readable(ciphertext: str) -> str:
    if SHAPES[Kind.CIPHERTEXT].fullmatch(ciphertext):
        return attachments.decoded(ciphertext) or ""
    return ciphertext
