"""The formats that are zip files: Word documents, EPUB books and WhatsApp's exports."""

import io
import posixpath
import re
import zlib
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from fst_gen.errors import FstGenError
from fst_gen.text.files import NotProseError, as_text
from fst_gen.text.formats.chats import WHATSAPP_TIME, prose_of_whatsapp
from fst_gen.text.formats.markup import prose_of_html

MAX_UNPACKED_BYTES = 100_000_000  # parsed markup takes many times its size in memory
_MEDIA = r"(?i).*\.(jpe?g|png|gif|webp|tiff?|bmp|emf|wmf|mp[34]|opus|pdf|[ot]tf|woff2?)"
_OTHER_KINDS = {
    "ppt/presentation.xml": "a PowerPoint file. Save its outline as text",
    "content.xml": "an OpenDocument file. Save it as .docx, CSV or text",
}
_WORD_HEADINGS = "\n".join(
    f"p[style-name^='{style}'] => h6:fresh"
    for style in ("Title", "Subtitle", "TOC", "toc", "Caption", "caption", "Heading", "heading")
)
_RUBY = rb"<w:(rt|rubyPr)>.{0,5000}?</w:\1>|</?w:ruby(Base)?>"
# What zipfile and the parsers raise on parts that are missing, encrypted or malformed.
_DAMAGE = (
    BadZipFile, zlib.error, EOFError, OSError, LookupError, ValueError, RuntimeError,
    AttributeError, TypeError, ExpatError, ElementTree.ParseError,
)  # fmt: skip


def prose_of_package(data: bytes, name: str) -> str:
    try:
        with ZipFile(io.BytesIO(data)) as package:
            parts = [part for part in package.infolist() if not re.fullmatch(_MEDIA, part.filename)]
            if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                raise FstGenError(
                    f"{name}: over the limit of {MAX_UNPACKED_BYTES // 10**6} MB once unpacked. "
                    "Save a part of it, or save it as text."
                )
            return _prose_of(package, name)
    except _DAMAGE as error:
        raise FstGenError(
            f"{name}: this is a Word, EPUB or zip file that cannot be opened ({error}). "
            "Save it again, with no password."
        ) from error


def _prose_of(package: ZipFile, name: str) -> str:
    members = package.namelist()
    if any(member.startswith("word/document") for member in members):
        return _prose_of_word(package)
    if "META-INF/container.xml" in members:
        return _prose_of_epub(package, name)
    texts = [member for member in members if member.endswith(".txt")]
    if len(texts) == 1 and re.match(WHATSAPP_TIME, chat := as_text(package.read(texts[0]), name)):
        return prose_of_whatsapp(chat)
    kinds = (kind for member, kind in _OTHER_KINDS.items() if member in members)
    raise NotProseError(f"{name}: this is {next(kinds, 'a zip archive. Unpack it')} first.")


def _prose_of_word(package: ZipFile) -> str:
    import mammoth

    # It passes over ruby, base text and all, so it is given a copy with the base text alone.
    copy = io.BytesIO()
    with ZipFile(copy, "w") as plain:
        for part in dict.fromkeys(package.namelist()):
            if part.endswith((".xml", ".rels")):
                plain.writestr(part, re.sub(_RUBY, b"", package.read(part)))

    page = mammoth.convert_to_html(
        copy,
        style_map=_WORD_HEADINGS,
        include_embedded_style_map=False,
        convert_image=lambda _: [],
    )
    return prose_of_html(page.value)


def _prose_of_epub(package: ZipFile, name: str) -> str:
    """The chapters, in the order of the book's spine."""
    container = ElementTree.fromstring(package.read("META-INF/container.xml"))
    root = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    book = ElementTree.fromstring(package.read(root))
    items = {item.get("id"): item.attrib for item in book.iterfind(".//{*}item")}
    spine = [items[entry.get("idref")] for entry in book.iterfind(".//{*}itemref")]
    paths = [
        posixpath.normpath(posixpath.join(posixpath.dirname(root), unquote(item["href"])))
        for item in spine
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "")
    ]
    if "META-INF/encryption.xml" in package.namelist():  # fonts alone may be encrypted
        locked = unquote(package.read("META-INF/encryption.xml").decode())
        if any(path in locked for path in paths):
            raise NotProseError(f"{name}: this book is locked by DRM. Use a copy that is not.")
    chapters = (as_text(package.read(path), f"{name}: {path}") for path in dict.fromkeys(paths))
    # HTML has no <title/>: it would take the rest of the chapter for the title.
    opened = (re.sub(r"<(?!br\b)(\w+)([^<>]*)/>", r"<\1\2></\1>", chapter) for chapter in chapters)
    return "\n\n".join(map(prose_of_html, opened))
