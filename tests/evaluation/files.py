"""Corpus files in each format, made in memory."""

import io
import zipfile

import openpyxl
import orjson
import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from anonymization.evaluation.readers.json_lines import document_as_json


def json_lines(documents):
    return b"".join(orjson.dumps(document_as_json(each)) + b"\n" for each in documents)


def xlsx(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def docx(**parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in parts.items():
            names = 'xmlns:w="urn:w" xmlns:mc="urn:mc"'
            archive.writestr(f"word/{name}.xml", f"<w:document {names}>{body}</w:document>")
    return file.getvalue()


def pdf(*pages, password=""):
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    font = _dictionary(Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    for text in pages:
        page, content = writer.add_blank_page(595, 842), StreamObject()
        content.set_data(b"BT /F 12 Tf 70 700 Td (%s) Tj ET" % text.encode("cp1252"))
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F=font))
        page.replace_contents(content)
    if password:
        writer.encrypt(password, algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def _dictionary(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )
