"""Checks a member's files before any native code reads them. Damaged weights could crash it."""

import zlib
from pathlib import Path

from prodcls.runs import versioned
from prodcls.runs.layout import MemberDir

_BLOCK_BYTES = 1 << 22


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def write_checksums(folder: MemberDir) -> None:
    """Records the checksum of every file that a member has saved."""
    folder.checksums.unlink(missing_ok=True)
    names = (path.relative_to(folder.path) for path in sorted(folder.path.rglob("*")))
    files = {n.as_posix(): _crc32(folder.path / n) for n in names if (folder.path / n).is_file()}
    versioned.write_json(folder.checksums, {"crc32": files})


def verify_checksums(folder: MemberDir) -> None:
    """Refuses a member whose files have changed. Format version 1 recorded no checksums."""
    if not folder.checksums.exists():
        return
    stored = versioned.read_json(folder.checksums)
    with versioned.reading(folder.checksums):
        checksums = dict(stored["crc32"])
    for name, checksum in checksums.items():
        with versioned.reading(folder.path / name):
            if _crc32(folder.path / name) != checksum:
                raise ValueError("its checksum has changed")
