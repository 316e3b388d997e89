"""Replaces a model, so that its folder holds the whole old one or the whole new one.

The new model is built in `.replacement`. One rename to `.incoming` then decides the matter. The
rest needs no disk space, and whoever opens the folder next finishes it if it was cut short.
"""

import shutil

from prodcls.runs.layout import RunDir

_OLD_IS_GONE = ".cleared"
_REPORT_MARK = b": prodcls report</title>"


def commit_replacement(folder: RunDir) -> None:
    """Puts the finished replacement in the old model's place. The caller holds the lock."""
    folder.replacement.rename(folder.incoming)
    move_incoming(folder)


def finish_replacement(folder: RunDir) -> None:
    """Completes a replacement that was decided, if there is one."""
    if folder.incoming.exists():
        with folder.locked(wait=True):
            move_incoming(folder)


def move_incoming(folder: RunDir) -> None:
    """Does what `finish_replacement` does, for a caller that holds the lock."""
    if not folder.incoming.exists():
        return
    if not (folder.incoming / _OLD_IS_GONE).exists() and RunDir(folder.incoming).model.exists():
        _remove_old(folder)
        (folder.incoming / _OLD_IS_GONE).touch()
    for path in RunDir(folder.incoming).contents_and_answers():
        path.replace(folder.path / path.name)
    shutil.rmtree(folder.incoming)


def drop_replacement(folder: RunDir) -> None:
    """Removes an unfinished replacement."""
    # Renamed first, so that half of it is never taken for a model to resume.
    doomed = folder.replacement.with_suffix(".discarded")
    shutil.rmtree(doomed, ignore_errors=True)
    if folder.replacement.exists():
        shutil.rmtree(folder.replacement.rename(doomed))


def _remove_old(folder: RunDir) -> None:
    if folder.report.is_file() and _REPORT_MARK in folder.report.read_bytes():
        folder.report.unlink()  # It describes the old model.
    for path in reversed(folder.contents()):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
