"""Copies lines of JSON with some values changed, and the others spelled as they were."""

import json
import re
from collections.abc import Container, Iterable, Iterator

from prodcls.data.formats import json_records
from prodcls.data.table import Record
from prodcls.data.writing.changes import Cells, Changes

_DECODER = json.JSONDecoder(strict=False)
_PUNCTUATION = re.compile(r"[\s:,]*")


def whole_file(lines: Iterable[str], changes: Changes) -> Iterator[str]:
    """Yields every line."""
    for place, line in enumerate(lines, 1):
        yield _edited(line, changes[place]) if place in changes else line


def changed_lines(lines: Iterable[str], changes: Changes, kept: Container[str]) -> Iterator[str]:
    """Yields the changed lines, with only the `kept` keys."""
    for place, line in enumerate(lines, 1):
        if place not in changes:
            continue
        edited = _edited(line, changes[place])
        if json_records.is_python_literal(edited):
            record = json_records.parse_line(edited)
            yield repr({key: value for key, value in record.items() if key in kept}) + "\n"
        else:
            members = (edited[start:end] for key, start, _, end in _members(edited) if key in kept)
            yield "{" + ", ".join(members) + "}\n"


def array(records: Iterable[Record], key: str) -> Iterator[str]:
    """Yields a JSON array piece by piece; with a `key`, inside an object."""
    yield f'{{"{key}": [' if key else "["
    for number, record in enumerate(records):
        yield ("," if number else "") + "\n" + json.dumps(record, ensure_ascii=False)
    yield "\n]}\n" if key else "\n]\n"


def _members(line: str) -> Iterator[tuple[str, int, int, int]]:
    """Each member's key, its start, its value's start, and its end."""

    def next_token(position: int) -> int:
        skipped = _PUNCTUATION.match(line, position)
        return skipped.end() if skipped else position

    start = next_token(line.index("{") + 1)
    while line[start] != "}":
        key, key_end = _DECODER.raw_decode(line, start)
        value_start = next_token(key_end)
        _, end = _DECODER.raw_decode(line, value_start)
        yield key, start, value_start, end
        start = next_token(end)


def _edited(line: str, cells: Cells) -> str:
    if json_records.is_python_literal(line):
        return repr({**json_records.parse_line(line), **cells}) + line[len(line.rstrip()) :]
    for column, value in cells.items():
        spans = {key: (start, end) for key, _, start, end in _members(line)}
        text = json.dumps(value, ensure_ascii=False)
        start, end = spans.get(column, (line.rindex("}"),) * 2)
        if column not in spans:
            text = f"{', ' if spans else ''}{json.dumps(column, ensure_ascii=False)}: {text}"
        line = line[:start] + text + line[end:]
    return line
