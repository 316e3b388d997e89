"""Training speed on real MWPD batches, beside PyTorch and transformers.

Every contender fine-tunes all weights of one encoder with Adam and dropout 0.1, at batch 32, on the
same products. Each runs in its own process, and they take turns, so that drift hits all alike.
"""

import argparse
import json
import statistics
import time

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls.config import Settings
from prodcls.pretrained.hub import find_encoder
from prodcls.taxonomy import Taxonomy

BATCH = Settings.batch_size
ORIGINAL = "PyTorch, padded to the limit"
TUNED = "PyTorch, batched by length"
OURS = "prodcls"


def prepare(flags: argparse.Namespace) -> None:
    """Sorts all of MWPD by length, the peer's best case, and takes evenly spaced batches."""
    from prodcls.pretrained.tokenizer import Tokenizer
    from prodcls.training.hardware import training_dtype

    products = common.read_mwpd(flags.data, "train.json", "validation.json")
    tokens = Tokenizer(find_encoder(flags.encoder), "pair", flags.max_length)(products)
    middles = (np.arange(flags.batches) + 0.5) / flags.batches * len(products)
    starts = middles.astype(int) - BATCH // 2
    rows = np.argsort(tokens.lengths, kind="stable")[(starts[:, None] + np.arange(BATCH)).ravel()]
    np.savez(flags.work / "batches.npz", rows=rows, **tokens.pad(rows)._asdict())
    print(training_dtype(flags.precision).name)


def our_steps(flags: argparse.Namespace, products: pd.DataFrame, rows: np.ndarray) -> tuple:
    from prodcls.pretrained.tokenizer import Tokenizer
    from prodcls.training.batches import BatchPlan
    from prodcls.training.hardware import default_strategy
    from prodcls.training.network import prepare_network

    settings = Settings(max_length=flags.max_length, precision=flags.precision)
    taxonomy = Taxonomy(products["path"])
    pretrained = find_encoder(flags.encoder)
    _, stepper = prepare_network("hidden_5", pretrained, taxonomy, settings, default_strategy())
    tokens = Tokenizer(pretrained, settings.input_mode, settings.max_length)(products.iloc[rows])
    classes = taxonomy.class_numbers(products["path"][rows])
    # Shuffled and batched as in real training, not in the sorted order.
    batches = BatchPlan(tokens.lengths, classes, settings).batches(0)
    return (lambda batch: stepper(tokens, classes, batch, 0)), batches


def torch_steps(flags: argparse.Namespace, products: pd.DataFrame, rows: np.ndarray) -> tuple:
    import torch
    import transformers

    tuned = flags.contender == TUNED
    stored = dict(np.load(flags.work / "batches.npz"))
    taxonomy = Taxonomy(products["path"])
    classes = torch.tensor(taxonomy.class_numbers(products["path"][rows])).long()
    model = transformers.BertModel.from_pretrained(find_encoder(flags.encoder).folder).train()
    head = torch.nn.Linear(5 * model.config.hidden_size, taxonomy.edge_count)
    adam = torch.optim.Adam([*model.parameters(), *head.parameters()], 2e-5, fused=True)

    def step(batch: np.ndarray) -> None:
        length = stored["mask"][batch].sum(axis=1).max() if tuned else flags.max_length
        words, types, mask = (
            torch.tensor(np.pad(stored[name][batch], [(0, 0), (0, length)])[:, :length]).long()
            for name in ("word_ids", "type_ids", "mask")
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=tuned and flags.precision == "bfloat16"):
            layers = model(words, mask, types, output_hidden_states=True).hidden_states
            logits = head(torch.cat([layer[:, 0] for layer in layers[-5:]], dim=1))
        torch.nn.functional.cross_entropy(logits.float(), classes[batch]).backward()
        adam.step()
        adam.zero_grad()

    batches = list(np.arange(len(rows)).reshape(-1, BATCH))
    return step, batches if tuned else batches[:2]  # Padded batches all cost the same.


def contend(flags: argparse.Namespace) -> None:
    products = common.read_mwpd(flags.data, "train.json", "validation.json")
    rows = np.load(flags.work / "batches.npz")["rows"]
    step, batches = (our_steps if flags.contender == OURS else torch_steps)(flags, products, rows)
    # Untimed, for tracing and for the memory that a long job takes only once.
    lengths = np.load(flags.work / "batches.npz")["mask"].sum(axis=1)
    step(max(batches, key=lambda batch: lengths[batch].sum()))
    started = time.perf_counter()
    for batch in batches:
        step(batch)
    print(json.dumps(BATCH * len(batches) / (time.perf_counter() - started)))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--encoder", default=common.BERT_BASE)
    parser.add_argument("--max_length", type=int, default=200)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--batches", type=int, default=8)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--contender", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    if flags.contender:
        return prepare(flags) if flags.contender == "prepare" else contend(flags)

    def run(contender: str) -> common.Cost:
        given = vars(flags) | {"contender": contender}
        return common.measure(["-m", __spec__.name, *(f"--{k}={v}" for k, v in given.items())])

    flags.precision = run("prepare").output.strip()
    # The original's way is slow, and so far behind that one turn tells.
    costs: dict[str, list[common.Cost]] = {ORIGINAL: [run(ORIGINAL)], TUNED: [], OURS: []}
    for name in [TUNED, OURS] * flags.turns:
        costs[name].append(run(name))
    speeds = {name: [json.loads(cost.output) for cost in own] for name, own in costs.items()}
    rows = [
        {
            "contender": name,
            "precision": "float32" if name == ORIGINAL else flags.precision,
            "products a second": round(statistics.median(values), 2),
            "each turn": ", ".join(f"{value:.2f}" for value in values),
            "prodcls's ratio": round(
                statistics.median(speeds[OURS]) / statistics.median(values), 2
            ),
            "peak GB": round(max(cost.peak_gb for cost in costs[name]), 1),
        }
        for name, values in speeds.items()
    ]
    return common.show(f"Training {flags.encoder}", rows)


if __name__ == "__main__":
    main()
