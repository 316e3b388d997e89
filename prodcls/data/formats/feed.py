"""Google Merchant feeds: RSS 2.0 and Atom 1.0."""

from collections.abc import Iterator
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from prodcls.data.formats.streams import open_bytes, open_text
from prodcls.data.formats.table import Record, Table, keyed_table
from prodcls.errors import UserError

_ITEM_TAGS = ("item", "entry")


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def read_feed(path: Path, encoding: str) -> Table:
    """With no `encoding`, the file's own declaration decides."""

    def records() -> Iterator[tuple[int, Record]]:
        open_elements = []
        number = 0
        with open_text(path, encoding) if encoding else open_bytes(path) as file:
            try:
                for event, element in ElementTree.iterparse(file, ("start", "end")):
                    if event == "start":
                        open_elements.append(element)
                        continue
                    open_elements.pop()
                    if open_elements and _local_name(element.tag) in _ITEM_TAGS:
                        record: Record = {}
                        for child in element:
                            name = _local_name(child.tag)
                            text = " ".join(child.itertext())
                            record.setdefault(name, text)  # Google, too, goes by the first.
                        open_elements[-1].remove(element)  # Keeps memory flat.
                        number += 1
                        yield number, record
            except ElementTree.ParseError as error:
                reason = str(error).partition(":")[0]
                raise UserError(
                    f"{path}, line {error.position[0]}: the XML is broken: {reason}. "
                    "Mend that line, or export the feed again."
                ) from error
            except DefusedXmlException as error:
                raise UserError(f"{path} declares XML entities, which a feed must not.") from error

    return keyed_table("xml", records(), "item")
