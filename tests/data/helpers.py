from pathlib import Path

from prodcls.config import ReadOptions
from prodcls.data.reader import ProductReader
from prodcls.data.summary import summarise
from prodcls.data.writing.fill import FilledFile

CASES = Path(__file__).parent / "cases"


def summary(path, **options):
    return summarise(ProductReader.open(path, ReadOptions(**options)))


def fill(source, output, answer, whole_file=False, official_ids=None, **options):
    """Fills each unlabelled product with `answer(product)`, or with one path, as a model would."""
    reader = ProductReader.open(source, ReadOptions(**options))
    answers = {p.place: answer(p) if callable(answer) else answer for p in reader if not p.path}
    classes = sorted(set(answers.values()))
    filled = FilledFile(reader, output, classes, official_ids or {}, whole_file)
    for place, path in answers.items():
        if classes.index(path) not in filled.problems:
            filled.fills.add([place], [classes.index(path)])
    filled.write(output)
    return filled
