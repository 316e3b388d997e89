import contextlib
import csv
import io
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy

import prodcls
from prodcls.cli import main
from prodcls.config import ReadOptions
from prodcls.data.catalogue import gather
from prodcls.data.reader import ProductReader
from prodcls.taxonomy import Taxonomy

SAMPLE = Path(prodcls.__file__).parent / "sample"
ROOT = Path(__file__).parent.parent
CONFIDENCE_CASES = Path(__file__).parent / "cases/confidence"
STORED = Path(__file__).parent / "stored"
BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"


class Result(NamedTuple):
    status: int
    out: str
    err: str


def words(command, **flags):
    return [command, *(f"--{name}={value}" for name, value in flags.items())]


def cli(command, **flags):
    """Runs a command in this process, which saves loading TensorFlow again."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main.run(words(command, **flags))
    return Result(status, out.getvalue(), err.getvalue())


def ok(command, **flags):
    result = cli(command, **flags)
    assert result.status == 0, result.err
    return result


def refusal(command, **flags):
    """The message of a command that must be refused."""
    result = cli(command, **flags)
    assert result.status == 2, result
    return result.err[result.err.index("prodcls: ") :]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def free_ports(count):
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def read(path, **options):
    return gather([ProductReader.open(path, ReadOptions(**options))]).products


def read_csv(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def random_taxonomy(rng):
    """Ragged, with repeated names and with paths that end at inner nodes."""
    depths = rng.integers(1, 5, rng.integers(2, 25))
    return Taxonomy(
        [("a",), ("b",), *(tuple(map(str, rng.choice(list("abc"), n))) for n in depths)]
    )


def random_conditionals(rng, taxonomy, products=20):
    classes = rng.dirichlet(np.full(len(taxonomy.classes), 0.5), products).astype(np.float32)
    return taxonomy.conditionals(classes)


def write_toy_bert(folder, layers=2, width=16):
    """A random BERT in the hub's layout. The names are spelled here, apart from the loader's."""
    text = (SAMPLE / "train.csv").read_text().lower()
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(re.findall("[a-z]+", text)))]
    tables = {"word": len(vocabulary), "position": 64, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": (rows, width) for name, rows in tables.items()}
    shapes |= {"embeddings.LayerNorm": (width,), "pooler.dense": (width, width)}
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (width, width)
        shapes[f"{layer}.intermediate.dense"] = (2 * width, width)
        shapes[f"{layer}.output.dense"] = (width, 2 * width)
        for name in ("attention.output", "output"):
            shapes[f"{layer}.{name}.LayerNorm"] = (width,)
    rng, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        tensors[f"bert.{name}.weight"] = rng.normal(name.endswith("LayerNorm"), 0.1, shape)
        if not name.endswith("_embeddings"):
            tensors[f"bert.{name}.bias"] = rng.normal(0, 0.02, shape[0])
    config = {
        "vocab_size": len(vocabulary),
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "intermediate_size": 2 * width,
        "max_position_embeddings": 64,
        "type_vocab_size": 2,
    }
    folder.mkdir(exist_ok=True)
    tensors = {name: value.astype(np.float32) for name, value in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    return folder
