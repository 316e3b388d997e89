"""Copies an XML feed with the categories of some items set."""

from collections.abc import Container
from pathlib import Path
from typing import IO
from xml.sax.handler import feature_external_ges
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from defusedxml import expatreader

from prodcls.data.formats import feed, streams
from prodcls.data.writing.changes import Changes, as_text

_CHARACTERS_AT_ONCE = 1 << 16


def copy_feed(
    source: Path,
    encoding: str,
    changes: Changes,
    kept: Container[str] | None,
    namespace: str,
    output: IO[str],
) -> None:
    """Writes the feed as UTF-8.

    Args:
        kept: Write only the changed items, and only these of their fields; None writes all.
        namespace: The one that a category's element is in, if any.
    """
    parser = expatreader.create_parser(forbid_external=False)
    # A YML feed names a DTD, which must be allowed but is never fetched.
    parser.setFeature(feature_external_ges, False)
    parser.setContentHandler(_FeedEditor(changes, kept, namespace, output))
    with streams.open_text(source, encoding) as file:
        while text := file.read(_CHARACTERS_AT_ONCE):
            parser.feed(text)
    parser.close()


class _FeedEditor(XMLGenerator):
    def __init__(
        self, changes: Changes, kept: Container[str] | None, namespace: str, output: IO[str]
    ) -> None:
        super().__init__(output, "UTF-8", short_empty_elements=True)  # type: ignore[arg-type]
        self._changes = changes
        self._kept = kept
        self._namespace = namespace
        self._prefix = ""
        self._item_tags: Container[str] = feed.ITEM_TAGS
        self._items = 0
        self._depth = 0
        self._item_depth = 0  # Of the open item, if any.
        self._dropped_depth = 0  # Of the outermost open element that is left out, if any.

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self._depth += 1
        local_name = name.rpartition(":")[2]
        is_dropped = False
        if self._depth == 1:
            attrs = self._with_namespace(attrs)
        elif not self._item_depth and local_name in self._item_tags:
            self._item_tags = [local_name]
            self._items += 1
            self._item_depth = self._depth
            is_dropped = self._kept is not None and self._items not in self._changes
        elif self._item_depth and self._depth == self._item_depth + 1:
            is_replaced = local_name in self._changes.get(self._items, ())
            is_dropped = is_replaced or (self._kept is not None and local_name not in self._kept)
        if is_dropped and not self._dropped_depth:
            self._dropped_depth = self._depth
        if not self._dropped_depth:
            super().startElement(name, attrs)

    def _with_namespace(self, root: AttributesImpl) -> AttributesImpl:
        if not self._namespace:
            return root
        declared = (name for name, value in root.items() if value == self._namespace)
        declaration = next(declared, "xmlns:g")
        prefix = declaration.partition(":")[2]
        self._prefix = f"{prefix}:" if prefix else ""
        return AttributesImpl({declaration: self._namespace, **dict(root.items())})

    def endElement(self, name: str) -> None:
        if self._depth == self._item_depth:
            self._item_depth = 0
            for column, value in self._changes.get(self._items, {}).items():
                super().startElement(self._prefix + column, AttributesImpl({}))
                super().characters(as_text(value))
                super().endElement(self._prefix + column)
        if not self._dropped_depth:
            super().endElement(name)
        if self._depth == self._dropped_depth:
            self._dropped_depth = 0
        self._depth -= 1

    def characters(self, content: str) -> None:
        # Otherwise each item that is left out would leave its line behind.
        is_layout = self._kept is not None and not self._item_depth and content.isspace()
        if not self._dropped_depth and not is_layout:
            super().characters(content)
