"""`serve`: a model that stays loaded, and follows its folder."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from prodcls.arrays import slices
from prodcls.data import text
from prodcls.data.catalogue import TEXT_COLUMNS
from prodcls.ensemble.decoding import prediction_columns
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from prodcls.workflows.exporting import input_names

_log = logging.getLogger(__name__)
# Each input's or output's values, with one for each product.
Columns = Mapping[str, Sequence[Any]]


class Service:
    """Predicts with a SavedModel's inputs and outputs. One thread at a time may call it.

    Attributes:
        inputs: Their names.
        outputs: For each one's name, whether it is a number.
    """

    def __init__(self, folder: RunDir, exact: bool) -> None:
        self._folder = folder
        self._exact = exact
        self._problem = ""
        self._load()

    def _load(self) -> None:
        predictor = Predictor(self._folder, self._exact)
        trained_at = self._folder.model.stat().st_mtime_ns
        predictor.members.load()
        self._predictor = predictor
        self._trained_at = trained_at
        self.inputs = input_names(predictor.manifest.columns.extra)
        self._warm_up()

    def _warm_up(self) -> None:
        answer = self._predict(dict.fromkeys(self.inputs, ("product",)))
        self.outputs = {name: isinstance(values[0], float) for name, values in answer.items()}

    def follow_folder(self) -> None:
        """Takes up new answers, or a model that has been trained again."""
        try:
            if self._folder.model.stat().st_mtime_ns != self._trained_at:
                self._load()
            elif self._predictor.refresh():
                self._warm_up()
        except (UserError, OSError) as error:  # As while a model is being replaced.
            if str(error) != self._problem:
                _log.warning("Still serving the model as it was: %s", error)
            self._problem = str(error)

    def predict(self, inputs: Columns) -> Columns:
        """Cleans the texts as a file's are cleaned, and returns the outputs."""
        self.follow_folder()
        return self._predict(inputs)

    def _predict(self, inputs: Columns) -> Columns:
        # A new model may have an input that a waiting request lacks.
        empty = [""] * len(inputs["name"])
        rows = zip(*(inputs.get(name, empty) for name in self.inputs), strict=True)
        texts = [text.plain_product(name, about, " ".join(more)) for name, about, *more in rows]
        outputs: dict[str, list[Any]] = {}
        for chunk in slices(len(texts), self._predictor.chunk_size):
            products = pd.DataFrame(texts[chunk], columns=TEXT_COLUMNS)
            for name, values in prediction_columns(self._predictor.predict(products)).items():
                # Zero below the last step, because JSON has no NaN.
                own = values if isinstance(values, list) else np.nan_to_num(values).tolist()
                outputs.setdefault(name, []).extend(own)
        return outputs
