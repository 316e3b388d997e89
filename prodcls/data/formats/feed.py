"""XML feeds: one element for each record, as in RSS, Atom and YML."""

from collections.abc import Container
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from prodcls.data.formats.streams import open_text
from prodcls.data.table import Record, Records, Several, Table, keyed_table
from prodcls.errors import UserError

ITEM_TAGS = ("item", "entry", "offer", "post", "product")


def read_feed(path: Path, encoding: str) -> Table:
    """Reads each item's attributes and children as a record."""
    roots: list[Element] = []

    def records() -> Records:
        # The parser itself knows no multi-byte encoding but Unicode's, so it is given text.
        with open_text(path, encoding) as file:
            parents: list[Element] = []
            item: Element | None = None
            item_tags: Container[str] = ITEM_TAGS
            number = 0
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                if item is not None and element is item:
                    parents[-1].remove(element)  # Keeps memory flat.
                    item = None
                    number += 1
                    yield number, _record(element)
                elif item is not None:
                    continue
                elif event == "end":
                    parents.pop()
                elif parents and _local_name(element.tag) in item_tags:
                    item = element
                    # YML's promotions name a `product` each, after the offers.
                    item_tags = [_local_name(element.tag)]
                else:
                    if not roots:
                        roots.append(element)
                    parents.append(element)

    table = keyed_table("xml", _with_messages(records(), path), "item")
    table.outline = roots[0]
    return table


def _with_messages(records: Records, path: Path) -> Records:
    try:
        yield from records
    except ElementTree.ParseError as error:
        reason = str(error).partition(":")[0]
        raise UserError(
            f"{path}, line {error.position[0]}: the XML is broken: {reason}. "
            "Mend that line, or export the feed again."
        ) from error
    except DefusedXmlException as error:
        raise UserError(f"{path} declares XML entities, which a feed must not.") from error


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _namespace(tag: str) -> str:
    return tag.rpartition("}")[0]


def _record(item: Element) -> Record:
    texts: dict[str, list[str]] = {}
    for child in item:
        # Atom keeps a category's name in an attribute.
        text = " ".join(child.itertext()) or child.get("label") or child.get("term", "")
        texts.setdefault(child.tag, []).append(text)
    record: Record = {_local_name(name): value for name, value in item.attrib.items()}
    for tag, values in texts.items():
        name = _local_name(tag)
        # An extension's field, such as `g:id`, is more to the point than the feed's own `id`.
        is_extension = _namespace(tag) != _namespace(item.tag)
        if name not in record or (is_extension and values[0].strip()):
            record[name] = values[0] if len(values) == 1 else Several(values)
    return record
