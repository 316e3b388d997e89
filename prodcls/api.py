"""What `import prodcls` offers: a classifier in the manner of scikit-learn."""

import dataclasses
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

from prodcls.config import ReadOptions, Resources
from prodcls.data import frames
from prodcls.data.product import Product
from prodcls.ensemble.decoding import Prediction
from prodcls.errors import UserError
from prodcls.inference.explanation import Explainer
from prodcls.inference.predictor import Predictor
from prodcls.library_setup import libraries_set_up
from prodcls.progress import Progress
from prodcls.runs.answers import Answer, change_answers, read_answers
from prodcls.runs.caller_labels import CallerLabels
from prodcls.runs.layout import RunDir
from prodcls.runs.model_manifest import ModelManifest
from prodcls.runs.replacement import commit_replacement, drop_replacement, move_incoming
from prodcls.taxonomy import format_path
from prodcls.threads import in_background
from prodcls.workflows.learning import CategoryFinder, learn
from prodcls.workflows.model_training import model_request, train_model
from prodcls.workflows.prediction import OutputForm, predict_in_chunks
from prodcls.workflows.recipe_choice import choose_settings

__all__ = ["ProductClassifier", "UserError"]


# A loaded model up to this size is copied, so that it outlives changes to its folder.
_MOST_COPIED_BYTES = 2 * 10**9
# Keeps the best class ahead in `predict_proba`, even for an empty text.
_LEAST_TRUST = 1e-6


class _ScratchDir(RunDir):
    """A folder that lasts as long as this object."""

    def __init__(self) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="prodcls_")).resolve())
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class ProductClassifier(ClassifierMixin, BaseEstimator):
    """Puts products into a category tree.

    Args:
        recipe: A shipped recipe's name, or a flag file.
        name_column, description_column: Needed only if the columns have unusual names.
        category_columns: Where the labels are in `X`, for `fit` without `y`.
        extra_columns: More text to learn from.
        taxonomy: The tree to sort into: a file, `google` or `shopify`. Labels may then be its ids,
            and `fit` needs none.
        settings: Overrides the recipe, as in `{"epochs": 2}`.
        exact: Run every member on every product in float32, which is slower.

    Attributes:
        classes_: The labels, sorted. They are the columns of `predict_proba`.
        feature_names_in_, n_features_in_: The columns of the DataFrame that `fit` was given.

    Example:
        model = ProductClassifier().fit(products[["name", "description"]], products["category"])
        model.predict_table(["Waterproof hiking boots"], top_k=3)
    """

    def __init__(
        self,
        recipe: str = "default",
        *,
        name_column: str = "",
        description_column: str = "",
        category_columns: Sequence[str] = (),
        extra_columns: Sequence[str] = (),
        taxonomy: str | os.PathLike[str] = "",
        settings: dict[str, Any] | None = None,
        exact: bool = False,
    ) -> None:
        self.recipe = recipe
        self.name_column = name_column
        self.description_column = description_column
        self.category_columns = category_columns
        self.extra_columns = extra_columns
        self.taxonomy = taxonomy
        self.settings = settings
        self.exact = exact

    @libraries_set_up()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "ProductClassifier":
        """Trains as `prodcls train` does.

        Args:
            X: A DataFrame of products, or a sequence of names.
            y: A label for each row: a path such as `"A > B"`, a list of steps or a number. Or a
                column for each level. Rows with an empty label are unlabelled.
            sample_weight: How much each row counts, relative to the others. 0 leaves it out.
        """
        catalogue, own_labels = frames.read_labelled(X, y, self._read_options(), sample_weight)
        settings = choose_settings(self.recipe, self.settings or {}, catalogue)
        folder = _ScratchDir()
        taxonomy = train_model(
            folder, model_request(catalogue, settings), Resources()
        ).ensemble.taxonomy
        has_names = isinstance(X, pd.DataFrame) and all(isinstance(c, str) for c in X.columns)
        CallerLabels(folder, taxonomy).start(own_labels, list(X.columns) if has_names else None)
        return self._open(folder)

    @libraries_set_up()
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, new_categories: bool = False
    ) -> "ProductClassifier":
        """Learns from answers as `prodcls learn` does. The first call of all does what `fit` does.

        Args:
            classes: Labels that may come, as scikit-learn has it. Those in it may be new.
            new_categories: Add any label that is not in `classes_`, instead of refusing it.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        self._own_folder()
        products = list(self._read_texts(X))
        paths, own_labels = frames.read_labels(y, len(products))
        declared = set() if classes is None else set(frames.read_labels(classes, len(classes))[0])
        finders = {flag: CategoryFinder(self._predictor.taxonomy, flag) for flag in (False, True)}
        answers = []
        added = {}
        for row, (product, path) in enumerate(zip(products, paths, strict=True)):
            try:
                found = path and finders[new_categories or path in declared].from_path(path)
            except ValueError as error:
                raise UserError(f"y[{row}]: {error}. new_categories=True adds it.") from None
            if found:
                answers.append(Answer.about(product, found))
                added[format_path(found)] = own_labels.get(path, format_path(found))
        learn(self._predictor, answers)
        self._caller_labels().add(added)
        return self._take_labels()

    def predict(self, X: Any) -> np.ndarray:
        """Returns each product's category, as it was written in `y`."""
        classes = np.concatenate(self._answers(X, lambda _, prediction: prediction.classes))
        return self.classes_[np.argsort(self._class_order)[classes]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns [products, classes_]. Empty and unfamiliar texts tend to equal probabilities."""

        def probabilities(_: pd.DataFrame, prediction: Prediction) -> np.ndarray:
            values = prediction.probabilities.astype(np.float64)
            # A vote may choose a class that is not the most probable. It then takes that lead.
            rows = np.arange(len(values))
            values[rows, prediction.classes] = values.max(axis=1) * (1 + _LEAST_TRUST)
            trust = np.maximum(prediction.trust[:, None].astype(np.float64), _LEAST_TRUST)
            values = trust * values + (1 - trust) / values.shape[1]
            return (values / values.sum(axis=1, keepdims=True))[:, self._class_order]

        return np.concatenate(self._answers(X, probabilities))

    def predict_table(
        self, X: Any, top_k: int = 1, min_confidence: float = 0.0, explain: bool = False
    ) -> pd.DataFrame:
        """Returns the columns that `prodcls predict` writes, on the index of `X`."""
        check_is_fitted(self)
        explainer = Explainer(self._predictor, self._folder) if explain else None
        form = OutputForm(top_k, min_confidence, explainer=explainer)
        tables = self._answers(X, lambda products, prediction: form.table(prediction, products))
        return pd.concat(tables).drop(columns="id").set_axis(frames.as_frame(X).index)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the share of labelled products whose whole path is right."""
        classes = np.concatenate(self._answers(X, lambda _, prediction: prediction.classes))
        predicted = self._predictor.taxonomy.paths(classes)
        is_right = frames.matches(y, predicted, self._read_options().taxonomy)
        return float(np.ma.average(is_right, weights=sample_weight))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes a model folder, which the command line opens too."""
        check_is_fitted(self)
        folder = RunDir(Path(path).expanduser())
        if folder.model.exists() and self._origin == (
            folder.path.resolve(),
            folder.model.read_bytes(),
        ):
            return  # It was loaded from there.
        with folder.locked():
            move_incoming(folder)
            folder.refuse_if_foreign(self._predictor.manifest.kind)
            if folder.contents() and not overwrite:
                raise UserError(f"{path} already holds a model. Pass overwrite=True to replace it.")
            drop_replacement(folder)
            try:
                self._folder.copy_to(RunDir(folder.replacement))
                if earlier := read_answers(folder):  # They outlive a model, as with `train`.
                    change_answers(RunDir(folder.replacement), lambda own: [*earlier, *own])
                commit_replacement(folder)
            finally:
                drop_replacement(folder)

    @classmethod
    @libraries_set_up()
    def load(cls, path: str | os.PathLike[str], exact: bool = False) -> "ProductClassifier":
        """Opens a model or a finished run, whether Python or the command line made it."""
        folder = RunDir(Path(path).expanduser().resolve())
        manifest = ModelManifest.read(folder)
        settings = dataclasses.asdict(manifest.settings)
        loaded = cls(settings=settings, extra_columns=manifest.columns.extra, exact=exact)
        loaded._open(folder)
        is_copied = folder.weight_bytes(manifest.jobs) <= _MOST_COPIED_BYTES
        own = _ScratchDir() if is_copied else folder
        with in_background(lambda: folder.copy_to(own) if is_copied else None):
            loaded._predictor.members.load()
        loaded._folder = own
        return loaded

    def _open(self, folder: RunDir) -> "ProductClassifier":
        self._folder = folder
        self._predictor = Predictor(folder, self.exact)
        self._origin = (folder.path, folder.model.read_bytes())
        return self._take_labels()

    def _own_folder(self) -> None:
        """Makes the predictor read a folder of this object's own, which answers may change."""
        if not isinstance(self._folder, _ScratchDir):
            original = self._folder
            self._folder = _ScratchDir()
            original.copy_to(self._folder)
        if self._predictor.folder is not self._folder:
            self._open(self._folder)

    def _caller_labels(self) -> CallerLabels:
        return CallerLabels(self._folder, self._predictor.members.taxonomy)

    def _take_labels(self) -> "ProductClassifier":
        labels, feature_names = self._caller_labels().of(self._predictor.taxonomy)
        # Numbers sort as numbers, and before any strings.
        keys = [(isinstance(label, str), label) for label in labels]
        self._class_order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        has_strings = any(is_string for is_string, _ in keys)
        self.classes_ = np.array(labels, object if has_strings else None)[self._class_order]
        for name in ("feature_names_in_", "n_features_in_"):  # They may be an earlier fit's.
            self.__dict__.pop(name, None)
        if feature_names:
            self.feature_names_in_ = np.array(feature_names, object)
            self.n_features_in_ = len(feature_names)
        return self

    def _read_options(self) -> ReadOptions:
        names = ("name_column", "description_column", "category_columns", "extra_columns")
        columns = {name: getattr(self, name) for name in names}
        return ReadOptions.from_dict(columns | {"taxonomy": os.fspath(self.taxonomy or "")})

    def _read_texts(self, X: Any) -> Iterator[Product]:
        """A row's number says nothing of which product it is, so these have no ids."""
        options = dataclasses.replace(self._read_options(), taxonomy="", category_columns=())
        reader = frames.read_texts(X, options, self._predictor.manifest.columns)
        return (product._replace(id="") for product in reader)

    @libraries_set_up()
    def _answers(self, X: Any, answer: Callable[[pd.DataFrame, Prediction], Any]) -> list[Any]:
        check_is_fitted(self)
        products = self._read_texts(X)
        if self._predictor.exact != self.exact:  # It was changed by `set_params`.
            self._predictor = Predictor(self._folder, self.exact)
        chunks = predict_in_chunks(
            self._predictor, products, Progress("predict", "products").advance
        )
        return [answer(*chunk) for chunk in chunks]

    # joblib moves fitted estimators between processes, where the scratch folder would be gone.
    def __getstate__(self) -> dict[str, Any]:
        files = self._folder.read_files() if hasattr(self, "classes_") else {}
        # Such as scikit-learn's requests for metadata.
        others = {
            k: v for k, v in vars(self).items() if k not in ("_folder", "_predictor", "_origin")
        }
        return {"parameters": self.get_params(), "files": files, "others": others}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ProductClassifier.__init__(self, **state["parameters"])
        self.__dict__.update(state.get("others", {}))
        if state["files"]:
            folder = _ScratchDir()
            folder.write_files(state["files"])
            self._open(folder)
