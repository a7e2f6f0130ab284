"""Plain text, DOCX and PDF: text with no labels, cut into parts that a person can review."""

import logging
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, BinaryIO

from defusedxml.ElementTree import ParseError, iterparse

from anonymization.evaluation.documents import UNKNOWN_LANGUAGE, Document
from anonymization.evaluation.readers.lines import numbered_lines
from anonymization.evaluation.readers.problems import CorpusError, Reading, refusal

PART_CHARACTERS = 20_000
MAX_PDF_PAGES = 2_000
MAX_PDF_SECONDS = 300
MAX_DOCX_XML_BYTES = 50 * 1024 * 1024

_DOCX_TEXT = re.compile(r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_DOCX_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A second copy of each text box, the old place of moved text, and tab stops.
_DOCX_SKIPPED = {"Fallback", "moveFrom", "tabs"}

# pypdf's warnings about a damaged file quote its bytes.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


def read_text(file: BinaryIO) -> Reading:
    return _parts(line for _, line in numbered_lines(file))


def read_docx(file: BinaryIO) -> Reading:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [info for info in archive.infolist() if _DOCX_TEXT.fullmatch(info.filename)]
            if sum(info.file_size for info in members) > MAX_DOCX_XML_BYTES:
                raise refusal(f"Its text unpacks to over {MAX_DOCX_XML_BYTES >> 20} MB.")
            members.sort(key=lambda info: ("document" not in info.filename, info.filename))
            yield from _parts(text for info in members for text in _docx_text(archive.open(info)))
    except CorpusError:
        raise
    except (zipfile.BadZipFile, zlib.error, ParseError, ValueError, RuntimeError, EOFError):
        raise refusal("It is not a DOCX file, or it is damaged or has a password.") from None


def read_pdf(file: BinaryIO) -> Reading:
    parts = _parts(_pdf_text(file))
    if not (first := next(parts, None)):
        raise refusal("The PDF holds no text. If it is a scan, run text recognition (OCR) first.")
    yield first
    yield from parts


def _docx_text(xml: IO[bytes]) -> Iterator[str]:
    skipping = 0
    for event, element in iterparse(xml, ("start", "end")):
        tag = element.tag.rpartition("}")[2]
        if tag in _DOCX_SKIPPED:
            skipping += 1 if event == "start" else -1
        elif event == "end":
            if not skipping:
                yield (element.text or "") if tag == "t" else _DOCX_MARKS.get(tag, "")
            element.clear()


def _pdf_text(file: BinaryIO) -> Iterator[str]:
    import pypdf  # slow to import, and only workers need it

    try:
        pages = pypdf.PdfReader(file).pages
        if len(pages) > MAX_PDF_PAGES:
            raise refusal(f"The PDF has over {MAX_PDF_PAGES:,} pages.")
        started = time.thread_time()
        for page in pages:
            if time.thread_time() - started > MAX_PDF_SECONDS:
                raise refusal("The PDF takes too long to read. Split it, or save it as text.")
            yield page.extract_text().encode(errors="replace").decode() + "\n\n"
    except CorpusError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise refusal("The PDF has a password. Save a copy without one.") from None
    except Exception:  # pypdf answers a damaged file with any kind of exception
        raise refusal("It is not a PDF, or it is damaged.") from None


def _parts(pieces: Iterable[str]) -> Iterator[Document]:
    for number, text in enumerate(filter(None, map(_tidy, _cut(pieces))), 1):
        yield Document(f"part {number}" if number > 1 else "", UNKNOWN_LANGUAGE, text, None)


def _cut(pieces: Iterable[str]) -> Iterator[str]:
    """Ends each part at a paragraph, a line, a sentence or a word, whichever comes late in it."""
    text = ""
    for piece in pieces:
        text, start = text + piece, 0
        while len(text) - start > PART_CHARACTERS:
            earliest, latest = start + PART_CHARACTERS // 2, start + PART_CHARACTERS
            places = (text.rfind(mark, earliest, latest) + 1 for mark in ("\n\n", "\n", ". ", " "))
            end = next(filter(None, places), latest)
            yield text[start:end]
            start = end
        text = text[start:]
    yield text


def _tidy(text: str) -> str:
    lines = unicodedata.normalize("NFC", text).strip().split("\n")
    return "\n".join(line.rstrip() for line in lines)
