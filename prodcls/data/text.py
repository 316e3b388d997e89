"""From a cell to plain text, and keeping text from becoming a spreadsheet formula."""

import hashlib
import html
import html.entities
import re
import unicodedata
from typing import Any

import numpy as np

from prodcls.data.table import Several

_INLINE_TAGS = "a|b|big|em|font|i|mark|small|span|strong|sub|sup|u"
_BLOCK_TAGS = (
    "article|aside|blockquote|body|br|button|caption|center|code|col|colgroup|dd|details|div|dl|"
    "dt|figcaption|figure|footer|h[1-6]|head|header|hr|html|iframe|img|label|li|link|meta|o:p|ol|"
    "p|picture|pre|section|source|summary|table|tbody|td|tfoot|th|thead|tr|ul|video"
)
# Exported models run these patterns too, so they keep to what RE2 knows.
# Only HTML's own tags go, so that "Cable <USB-C>" keeps its words.
INLINE_PATTERN = rf"(?i:</?(?:{_INLINE_TAGS})(?:\s[^<>]*)?/?>)"
BLOCK_PATTERN = rf"(?i:</?(?:{_BLOCK_TAGS})(?:\s[^<>]*)?/?>)"
UNSHOWN_PATTERN = r"(?is)<!--.*?(?:-->|$)" + "".join(
    rf"|<{tag}\b.*?(?:</{tag}\s*>|$)" for tag in ("script", "style", "svg")
)
# With the semicolon only: html.unescape alone would turn "Cut&copy" into "Cut©".
ENTITY_PATTERN = r"&#?\w{1,32};"
_INLINE, _BLOCK, _UNSHOWN, _ENTITY = map(
    re.compile, (INLINE_PATTERN, BLOCK_PATTERN, UNSHOWN_PATTERN, ENTITY_PATTERN)
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def cell_text(value: Any) -> str:
    """A cell of any format as text. Lists, as in Amazon's descriptions, are joined."""
    if isinstance(value, str):
        # JSON can spell half a character, which no later step could encode.
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, Several):
        return cell_text(value[0])
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(map(cell_text, value))
    return str(value)


def _resolve_entity(entity: re.Match[str]) -> str:
    # html.unescape would also take the "&not" out of "Pen&notebook;".
    if entity[0].startswith("&#"):
        return html.unescape(entity[0])
    return html.entities.html5.get(entity[0][1:], entity[0])


def resolve_entities(text: str) -> str:
    """Turns `&amp;` and its like into characters."""
    return _ENTITY.sub(_resolve_entity, text) if "&" in text else text


def composed(text: str) -> str:
    """Joins letters with their accents, which macOS often writes apart."""
    return unicodedata.normalize("NFC", text)


def tidy(text: str) -> str:
    """Resolves entities and evens out white space."""
    return " ".join(resolve_entities(text).split())


def plain_text(text: str) -> str:
    """Drops HTML's tags, resolves entities and evens out white space."""
    return tidy(_BLOCK.sub(" ", _INLINE.sub("", text)) if "<" in text else text)


def plain_name(text: str) -> str:
    """Returns a product's name or extra text as the members read it."""
    return composed(plain_text(text))


def plain_description(text: str) -> str:
    """As `plain_name`, and drops the scripts and styles that a shop's editor leaves behind."""
    return plain_name(_UNSHOWN.sub(" ", text) if "<" in text else text)


def plain_product(name: str, description: str, extra: str) -> tuple[str, str, str]:
    """Returns a product's three texts as the members read them."""
    return plain_name(name), plain_description(description), plain_name(extra)


def text_key(name: str, description: str) -> bytes:
    """Equal for copies of one text."""
    return hashlib.blake2b(f"{name}\n{description}".casefold().encode(), digest_size=12).digest()


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run a CSV cell with this text."""
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def escape_formula(text: str) -> str:
    """Puts an apostrophe before CSV text that a spreadsheet would run, as WooCommerce does."""
    return f"'{text}" if is_formula(text) else text


def unescape_formula(text: str) -> str:
    """Takes off the apostrophe that `escape_formula` or a shop put on."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
