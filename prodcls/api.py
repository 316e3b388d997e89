"""What `import prodcls` offers: a classifier in the manner of scikit-learn."""

import contextlib
import dataclasses
import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from prodcls.config import ReadOptions, Resources, Settings
from prodcls.data import frames
from prodcls.ensemble.decoding import Prediction, prediction_table
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.progress import Progress
from prodcls.recipes import recipe_settings
from prodcls.runs import versioned
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import format_path
from prodcls.workflows.model_training import model_request, train_model
from prodcls.workflows.prediction import predict_in_chunks

__all__ = ["ProductClassifier", "UserError"]


@contextlib.contextmanager
def _root_logger_kept() -> Iterator[None]:
    """TensorFlow logs through absl, which would configure a root logger that has no handler."""
    stand_in = None if logging.root.handlers else logging.lastResort
    if stand_in:
        logging.root.addHandler(stand_in)
    try:
        yield
    finally:
        if stand_in:
            logging.root.removeHandler(stand_in)


class ProductClassifier(ClassifierMixin, BaseEstimator):
    """Puts products into a category tree.

    Args:
        recipe: A shipped recipe's name, or a flag file.
        name_column, description_column: Needed only if the columns have unusual names.
        category_columns: Where the labels are in `X`, for `fit` without `y`.
        extra_columns: More text to learn from.
        settings: Overrides the recipe, as in `{"epochs": 2}`.
        exact: Run every member on every product in float32, which is slower.

    Attributes:
        classes_: The labels, sorted. They are the columns of `predict_proba`.
    """

    def __init__(
        self,
        recipe: str = "default",
        *,
        name_column: str = "",
        description_column: str = "",
        category_columns: Sequence[str] = (),
        extra_columns: Sequence[str] = (),
        settings: dict[str, Any] | None = None,
        exact: bool = False,
    ) -> None:
        self.recipe = recipe
        self.name_column = name_column
        self.description_column = description_column
        self.category_columns = category_columns
        self.extra_columns = extra_columns
        self.settings = settings
        self.exact = exact

    @_root_logger_kept()
    def fit(self, X: Any, y: Any = None) -> "ProductClassifier":
        """Trains as `prodcls train` does.

        Args:
            X: A DataFrame of products, or a sequence of names.
            y: A label for each row: a path such as `"A > B"`, a list of steps or a number. Or a
                column for each level. Rows with an empty label are unlabelled.
        """
        settings = Settings.from_dict(recipe_settings(self.recipe) | (self.settings or {}))
        catalogue, own_labels = frames.read_labelled(X, y, self._read_options())
        folder = self._scratch_folder()
        taxonomy = train_model(folder, model_request(catalogue, settings), Resources()).run.taxonomy
        if own_labels:
            versioned.write_json(
                folder.classes, {"labels": [own_labels[e] for e in taxonomy.classes]}
            )
        return self._open(folder)

    def predict(self, X: Any) -> np.ndarray:
        """Each product's category, spelled as in `y`."""
        classes = np.concatenate(self._answers(X, lambda prediction: prediction.classes))
        return self.classes_[np.argsort(self._class_order)[classes]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """[products, classes_]. Empty and unfamiliar texts tend to equal probabilities."""

        def probabilities(prediction: Prediction) -> np.ndarray:
            classes = prediction.probabilities.astype(np.float64)
            trust = prediction.trust[:, None]
            classes = trust * classes + (1 - trust) / classes.shape[1]
            return (classes / classes.sum(axis=1, keepdims=True))[:, self._class_order]

        return np.concatenate(self._answers(X, probabilities))

    def predict_table(self, X: Any, top_k: int = 1, min_confidence: float = 0.0) -> pd.DataFrame:
        """The columns that `prodcls predict` writes, with the index of `X` in place of `id`."""
        tables = self._answers(
            X, lambda prediction: prediction_table(prediction, top_k, min_confidence)
        )
        return pd.concat(tables).set_axis(frames.as_frame(X).index)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled products whose whole path is right."""
        classes = np.concatenate(self._answers(X, lambda prediction: prediction.classes))
        is_right = frames.matches(y, self._predictor.taxonomy.paths(classes))
        return float(np.ma.average(is_right, weights=sample_weight))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes a model folder, which the command line opens too."""
        check_is_fitted(self)
        folder = RunDir(Path(path).expanduser())
        if folder.path.resolve() == self._folder.path:
            return
        with folder.locked():
            folder.refuse_if_foreign()
            if folder.contents() and not overwrite:
                raise UserError(f"{path} already holds a model. Pass overwrite=True to replace it.")
            folder.copy_from(self._folder)

    @classmethod
    @_root_logger_kept()
    def load(cls, path: str | os.PathLike[str], exact: bool = False) -> "ProductClassifier":
        """Opens a model or a finished run, whether Python or the command line made it."""
        loaded = cls(exact=exact)._open(RunDir(Path(path).expanduser().resolve()))
        manifest = loaded._predictor.manifest
        loaded._predictor.load_members()
        settings = dataclasses.asdict(manifest.settings)
        return loaded.set_params(settings=settings, extra_columns=manifest.columns.extra)

    def _open(self, folder: RunDir) -> "ProductClassifier":
        self._folder = folder
        self._predictor = Predictor(folder, self.exact)
        labels = list(map(format_path, self._predictor.taxonomy.classes))
        if folder.classes.exists():
            labels = versioned.read_json(folder.classes)["labels"]
        by_class = np.array(labels, dtype=object if isinstance(labels[0], str) else None)
        self._class_order = np.argsort(by_class)
        self.classes_ = by_class[self._class_order]
        return self

    def _read_options(self) -> ReadOptions:
        names = ("name_column", "description_column", "category_columns", "extra_columns")
        return ReadOptions.from_dict({name: getattr(self, name) for name in names})

    @_root_logger_kept()
    def _answers(self, X: Any, answer: Callable[[Prediction], Any]) -> list[Any]:
        check_is_fitted(self)
        products = frames.read_texts(X, self._read_options(), self._predictor.manifest.columns)
        if self._predictor.exact != self.exact:  # It was changed by `set_params`.
            self._predictor = Predictor(self._folder, self.exact)
        chunks = predict_in_chunks(
            self._predictor, products, Progress("predict", "products").advance
        )
        return [answer(prediction) for _, prediction in chunks]

    def _scratch_folder(self) -> RunDir:
        """A folder that lasts as long as the returned object."""
        folder = RunDir(Path(tempfile.mkdtemp(prefix="prodcls_")).resolve())
        weakref.finalize(folder, shutil.rmtree, folder.path, ignore_errors=True)
        return folder

    # joblib moves fitted estimators between processes, where the scratch folder would be gone.
    def __getstate__(self) -> dict[str, Any]:
        files = self._folder.read_files() if hasattr(self, "classes_") else {}
        return {"parameters": self.get_params(), "files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ProductClassifier.__init__(self, **state["parameters"])
        if state["files"]:
            folder = self._scratch_folder()
            folder.write_files(state["files"])
            self._open(folder)
