"""Which format the file of `--fill` is in, by the input's format and the output's name."""

from pathlib import Path

from prodcls.data.reader import ProductReader
from prodcls.data.writing import tables
from prodcls.errors import UserError

_SUFFIXES = {
    "csv": (".csv", ".tsv", ".txt"),
    "xlsx": (".xlsx",),
    "jsonl": (".jsonl", ".json"),
    "json": (".json",),
    "xml": (".xml", ".yml", ".rss", ".atom"),
    "parquet": (".parquet",),
}
_COPIED_WHOLE = ("csv", "xlsx", "jsonl", "xml")


def keeps_format(reader: ProductReader, output: Path) -> bool:
    """Whether the output is in the input's format. So it is if its name gives no other."""
    suffix = tables.table_suffix(output)
    is_known = any(suffix in suffixes for suffixes in _SUFFIXES.values())
    return suffix in _SUFFIXES[reader.table.format] or not is_known


def check_fillable(reader: ProductReader, output: Path, whole_file: bool) -> None:
    """Refuses an output that could not be written for this table."""
    format = reader.table.format
    is_whole = whole_file or not reader.columns.id
    if is_whole and format not in _COPIED_WHOLE:
        cure = "Leave --whole_file out" if reader.columns.id else "Name its ids with --id_column"
        raise UserError(
            f"--fill copies only CSV, xlsx, JSON Lines and XML whole, and {reader.source} is none "
            f"of them. {cure}, to get the changed products."
        )
    importer = reader.platform.importer
    must_keep_format = is_whole or (importer is not None and bool(importer.json_key))
    if must_keep_format and not keeps_format(reader, output):
        suffix = _SUFFIXES[format][0]
        raise UserError(f"--fill keeps this input's format, so end the output's name in {suffix}.")
    if format == "parquet" or not keeps_format(reader, output):
        tables.check_table_name(output)


def output_format(reader: ProductReader, output: Path) -> str:
    """Returns the output's format, as `Table.format` names it."""
    if keeps_format(reader, output):
        return reader.table.format
    suffix = tables.table_suffix(output)
    return next(format for format, suffixes in _SUFFIXES.items() if suffix in suffixes)
