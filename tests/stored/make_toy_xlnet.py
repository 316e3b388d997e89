"""Writes `toy_xlnet/` and `zipped.bin` with PyTorch and transformers, which the tests then lack.

The weights are random, in the format of the hub's XLNet. `expected.npz` has transformers' outputs.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import sentencepiece
import torch
import transformers

HERE = Path(__file__).parent
FOLDER = HERE / "toy_xlnet"
INPUTS = {
    "input_ids": [[5, 5, 5, 20, 4, 31, 4, 3], [40, 41, 42, 4, 50, 51, 4, 3]],
    "token_type_ids": [[3, 3, 3, 0, 0, 1, 1, 2], [0, 0, 0, 0, 1, 1, 1, 2]],
    "attention_mask": [[0, 0, 0, 1, 1, 1, 1, 1], [1] * 8],
}

FOLDER.mkdir(exist_ok=True)
sample = pd.read_csv(HERE.parent.parent / "prodcls/sample/train.csv", keep_default_na=False)
with (FOLDER / "spiece.model").open("wb") as file:
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample["name"] + " " + sample["description"]),
        model_writer=file,
        vocab_size=600,
        control_symbols=["<cls>", "<sep>", "<pad>"],
        normalization_rule_name="identity",
    )

torch.manual_seed(0)
config = transformers.XLNetConfig(vocab_size=600, d_model=16, n_layer=2, n_head=2, d_inner=32)
config.save_pretrained(FOLDER)
model = transformers.XLNetLMHeadModel(config).eval().requires_grad_(False)
for weight in model.parameters():
    weight += 0.2 * torch.randn_like(weight)
torch.save(model.state_dict(), FOLDER / "pytorch_model.bin", _use_new_zipfile_serialization=False)
tensors = {name: torch.tensor(value) for name, value in INPUTS.items()}
layers = model.transformer(**tensors, output_hidden_states=True).hidden_states[1:]
np.savez(FOLDER / "expected.npz", layers=torch.stack(layers).numpy(), **INPUTS)

whole = torch.arange(12.0).reshape(3, 4)
torch.save({"whole": whole, "view": whole.T[1:], "half": whole.half()}, HERE / "zipped.bin")
