"""The HTML report on a model or a run."""
