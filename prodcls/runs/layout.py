"""The file names in a run, model or study folder. A member names its own weights' files."""

import contextlib
import dataclasses
import enum
import filecmp
import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from prodcls.errors import UserError
from prodcls.runs import atomic


class FolderKind(enum.StrEnum):
    """What a folder is, as its manifest says."""

    RUN = "run"  # From `run_cv` or `split`. It keeps every fold's weights, and predicts exactly.
    MODEL = "model"  # From `train`. It keeps the members that learned from all products.
    STUDY = "study"


@contextlib.contextmanager
def _locked(folder: Path, wait: bool) -> Iterator[None]:
    """Holds a lock that the operating system frees when the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=wait)
    except filelock.Timeout:
        raise UserError(f"Another process is writing {folder}. Let it end, or stop it.") from None
    with lock:
        yield


def _refuse_if_foreign(manifest: Path, own: Iterable[Path], kind: str) -> None:
    """A user's own file may have one of our names."""
    if not manifest.exists() and (found := [path for path in own if path.exists()]):
        raise UserError(f"{found[0]} is not part of a {kind}. Choose an empty folder.")


def _same_bytes(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


class MemberDir:
    """The weights of a trained member. One that has an encoder keeps it in `encoder`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.encoder = path / "encoder"
        self.checksums = path / "checksums.json"

    @property
    def size(self) -> int:
        """The bytes of all its files."""
        return sum(file.stat().st_size for file in self.path.rglob("*") if file.is_file())


class JobDir:
    """The folder of one job: its weights, probability files, logs and training state."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.member = MemberDir(path / "member")
        self.held_out = path / "held_out.npz"
        self.test = path / "test.npz"
        self.result = path / "result.json"
        self.logs = path / "logs"
        self.state = path / "state"

    @property
    def is_finished(self) -> bool:
        """Whether the job has written its result, which comes last."""
        return self.result.exists()

    def best_weights(self, epoch: int) -> Path:
        """Returns where early stopping sets an epoch's weights aside."""
        return self.state / f"best_{epoch}"

    def drop_best_weights(self, but_for_epoch: int) -> None:
        """Removes the weights that were set aside for any other epoch."""
        for folder in self.state.glob("best_*"):
            if folder != self.best_weights(but_for_epoch):
                shutil.rmtree(folder)

    def locked(self, wait: bool = False) -> contextlib.AbstractContextManager[None]:
        """Keeps other processes out of the folder for the length of a `with` block."""
        return _locked(self.path, wait)

    def tidy(self) -> None:
        """Removes the training state, and whatever a killed process left half written."""
        shutil.rmtree(self.state, ignore_errors=True)
        atomic.remove_partial_files(self.path)


@dataclasses.dataclass(frozen=True)
class Job:
    """One member's training in one round. With no fold, it learns from every product."""

    member: str
    fold: int | None
    round: int = 1

    def __str__(self) -> str:
        part = "all products" if self.fold is None else f"fold {self.fold}"
        return f"round {self.round}, {self.member}, {part}"


class RunDir:
    """The folder of a cross-validation run or of a model."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.manifest = self.path / "run.json"
        self.taxonomy = self.path / "taxonomy.json"
        self.tree = self.path / "whole_tree.json"
        self.unlabelled = self.path / "shop_sample.parquet"
        self.answers = self.path / "answers.jsonl"
        self.learned = self.path / "learned.safetensors"
        self.labelled = self.path / "labelled.parquet"
        self.test = self.path / "test.parquet"
        self.pseudo_labels = self.path / "pseudo_labels.parquet"
        self.model = self.path / "model.json"
        self.classes = self.path / "classes.json"
        self.predictions = self.path / "predictions.csv"
        self.report = self.path / "report.html"
        self.replacement = self.path / ".replacement"
        self.incoming = self.path / ".incoming"

    def round(self, number: int) -> Path:
        """Returns the folder of a round's jobs."""
        return self.path / f"round_{number}"

    def round_predictions(self, number: int) -> Path:
        """Returns the file of a round's test predictions."""
        return self.round(number) / "predictions.csv"

    def job(self, job: Job) -> JobDir:
        """Returns a job's folder."""
        part = "all" if job.fold is None else f"fold_{job.fold}"
        return JobDir(self.round(job.round) / job.member / part)

    def weight_bytes(self, jobs: Iterable[Job]) -> int:
        """Returns the size of these jobs' weights."""
        return sum(self.job(job).member.size for job in jobs)

    def locked(self, wait: bool = False) -> contextlib.AbstractContextManager[None]:
        """Keeps other processes out of the folder for the length of a `with` block."""
        return _locked(self.path, wait)

    def answers_locked(self) -> contextlib.AbstractContextManager[object]:
        """Makes others wait to change the answers. Training does not hold this lock."""
        return filelock.FileLock(self.path / ".answers.lock")

    def contents(self) -> list[Path]:
        """Lists what training has written here. The file that marks a finished model comes last."""
        own = [self.manifest, self.taxonomy, self.labelled, self.test, self.pseudo_labels]
        own += [self.tree, self.unlabelled, self.learned]
        # A run's predictions are a copy of its last round's. Any others are the user's.
        if any(_same_bytes(self.predictions, self.round_predictions(n)) for n in (1, 2)):
            own.append(self.predictions)
        own += [self.round(1), self.round(2), self.classes, self.model]
        return [path for path in own if path.exists()]

    def contents_and_answers(self) -> list[Path]:
        """Lists all that makes up the model. The answers are the user's, and outlive training."""
        return [*filter(Path.exists, [self.answers]), *self.contents()]

    def refuse_if_foreign(self, kind: FolderKind) -> None:
        """Refuses a folder that has no manifest, but has a file that this kind would write."""
        predictions = [self.predictions] if kind == FolderKind.RUN else []
        _refuse_if_foreign(self.manifest, [*self.contents(), *predictions], kind)

    def read_files(self) -> dict[str, bytes]:
        """Returns all that prodcls has written here, by relative path."""
        paths = (path for top in self.contents_and_answers() for path in (top, *top.rglob("*")))
        return {p.relative_to(self.path).as_posix(): p.read_bytes() for p in paths if p.is_file()}

    def write_files(self, files: dict[str, bytes]) -> None:
        """Writes what `read_files` returned."""
        for name, content in files.items():
            atomic.write_bytes(self.path / name, content)

    def copy_to(self, other: "RunDir") -> None:
        """Copies the contents into a folder that has none."""
        other.path.mkdir(parents=True, exist_ok=True)
        for path in self.contents_and_answers():
            copy = shutil.copytree if path.is_dir() else shutil.copyfile
            copy(path, other.path / path.name)


@dataclasses.dataclass(frozen=True)
class Trial:
    """One training of a study. `encoder` is an entry of --encoders."""

    encoder: str
    classes: int
    seed: int

    def __str__(self) -> str:
        return f"{self.encoder}, K = {self.classes}, seed {self.seed}"


class StudyDir:
    """The folder of a study of accuracy against the number of classes."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.manifest = self.path / "study.json"
        self.sample = self.path / "sample.parquet"
        self.results = self.path / "results.csv"
        self.per_class = self.path / "per_class.csv"
        self.fits = self.path / "fits.csv"
        self.report = self.path / "report.html"
        self._trials = self.path / "trials"

    def trial(self, trial: Trial) -> JobDir:
        """Returns a trial's folder."""
        readable = re.sub(r"[^\w.-]+", "_", trial.encoder.rpartition("/")[2])[:50]
        encoder = f"{readable}_{hashlib.sha256(trial.encoder.encode()).hexdigest()[:6]}"
        return JobDir(self._trials / encoder / f"classes_{trial.classes}_seed_{trial.seed}")

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Keeps other processes out of the folder for the length of a `with` block."""
        return _locked(self.path, wait=False)

    def refuse_if_foreign(self) -> None:
        """Refuses a folder that has no manifest, but has a file with one of our names."""
        own = (self.sample, self.results, self.per_class, self.fits, self.report, self._trials)
        _refuse_if_foreign(self.manifest, own, "study")
