"""Puts products into a category tree from their names and descriptions."""

import importlib
from typing import Any

__version__ = "0.3.0"
__all__ = ["ProductClassifier", "UserError"]


def __getattr__(name: str) -> Any:
    # Late, so that the command line starts without scikit-learn.
    if name in __all__:
        return getattr(importlib.import_module("prodcls.api"), name)
    raise AttributeError(f"module 'prodcls' has no attribute {name!r}")
