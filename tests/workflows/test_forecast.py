import itertools
import re
from types import SimpleNamespace

import pytest

from prodcls.training import loop
from prodcls.workflows import forecast
from tests.helpers import SAMPLE, ok


@pytest.mark.parametrize("min_held_out", [1, 60])
def test_the_forecast_is_early_and_counts_every_step(toy_bert, tmp_path, monkeypatch, min_held_out):
    clock = itertools.count(step=60)  # Each step takes a minute.
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    flags = {"encoder": toy_bert, "members": "mean", "epochs": 3, "min_held_out": min_held_out}
    log = ok("train", train=SAMPLE / "train.csv", model_dir=tmp_path, **flags).err
    (minutes,) = map(int, re.findall(r"should take about (\d+) min", log))
    assert log.index("should take") < log.index("finished in")
    steps = dict(re.findall(r"(.+): epoch .* of (\d+) steps", log))
    # The first 12 are over when it speaks, and it takes their time from the true clock.
    assert minutes == pytest.approx(sum(map(int, steps.values())) - 12, abs=4)


def test_a_short_training_needs_no_forecast(tmp_path, monkeypatch):
    flags = {"recipe": "lexical", "train": SAMPLE / "train.csv"}
    assert "should take" not in ok("train", model_dir=tmp_path / "a", **flags).err
    monkeypatch.setattr(forecast, "_SHORTEST_SAID", 0)
    assert "should take" in ok("train", model_dir=tmp_path / "b", **flags).err
