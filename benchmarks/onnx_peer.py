"""The peer for prediction: a model's encoder alone, under ONNX Runtime in int8.

It gets ONNX Runtime's own fusions for BERT, tokens made in advance, and fully sorted batches.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
Batch = dict[str, np.ndarray]


class _LastLayer(torch.nn.Module):
    def __init__(self, encoder: Path) -> None:
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(encoder, attn_implementation="eager")

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.bert(**dict(zip(_INPUTS, inputs, strict=True))).last_hidden_state


def convert(encoder: Path, folder: Path) -> Path:
    model = _LastLayer(encoder).eval()
    exact = folder / "f.onnx"
    quantised = folder / "int8.onnx"
    torch.onnx.export(
        model,
        tuple(torch.ones(2, 8, dtype=torch.long) for _ in _INPUTS),
        exact,
        input_names=list(_INPUTS),
        dynamic_axes={name: {0: "batch", 1: "length"} for name in _INPUTS},
        dynamo=False,
    )
    config = model.bert.config
    fused = optimize_model(str(exact), "bert", config.num_attention_heads, config.hidden_size)
    assert fused.is_fully_optimized()
    fused.save_model_to_file(str(exact))
    quantize_dynamic(exact, quantised, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    return quantised


def batches(encoder: Path, pairs: Sequence[tuple[str, str]], cap: int, size: int) -> list[Batch]:
    tokenizer = transformers.BertTokenizerFast.from_pretrained(encoder)
    rows = tokenizer(list(pairs), truncation=True, max_length=cap)
    order = np.argsort(list(map(len, rows["input_ids"])))
    parts = (order[start : start + size] for start in range(0, len(order), size))
    chosen = ({name: [rows[name][row] for row in part] for name in _INPUTS} for part in parts)
    return [dict(tokenizer.pad(part, return_tensors="np")) for part in chosen]


def seconds(model: Path, inputs: Sequence[Batch]) -> float:
    session = onnxruntime.InferenceSession(model)
    session.run(None, inputs[0])
    started = time.perf_counter()
    for batch in inputs:
        session.run(None, batch)
    return time.perf_counter() - started
