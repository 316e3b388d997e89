"""Seeded toy models of the families that descend from BERT, named as transformers names them."""

import json
import shutil

import huggingface_hub
import numpy as np
import safetensors.numpy

from tests.helpers import write_toy_bert

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = "sentencepiece.bpe.model"
MPNET_NAMES = {
    "attention.self.query": "attention.attn.q",
    "attention.self.key": "attention.attn.k",
    "attention.self.value": "attention.attn.v",
    "attention.output.dense": "attention.attn.o",
    "attention.output.LayerNorm": "attention.LayerNorm",
}


def write_toy(folder, family):
    """`family` is mpnet, xlm-roberta, or bert for one with XLM-RoBERTa's tokenizer."""
    write_toy_bert(folder)
    rng = np.random.default_rng(1)
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": family, "max_position_embeddings": 130, "layer_norm_eps": 1e-5}
    stored = safetensors.numpy.load((folder / "model.safetensors").read_bytes())
    tensors = {name.removeprefix("bert."): value for name, value in stored.items()}
    tensors["embeddings.position_embeddings.weight"] = rng.normal(0, 0.1, (130, 16))
    if family == "mpnet":
        del tensors["embeddings.token_type_embeddings.weight"], config["type_vocab_size"]
        for old, new in MPNET_NAMES.items():
            tensors = {name.replace(old, new): value for name, value in tensors.items()}
        tensors["encoder.relative_attention_bias.weight"] = rng.normal(0, 2, (32, 2))
        words = (folder / "vocab.txt").read_text().splitlines()[4:]
        (folder / "vocab.txt").write_text("\n".join(["<s>", "<pad>", "</s>", "[UNK]", *words]))
    else:
        (folder / "vocab.txt").unlink()
        shutil.copyfile(huggingface_hub.hf_hub_download(MULTILINGUAL, PIECES), folder / PIECES)
        config["vocab_size"] = 250_002
        tensors["embeddings.word_embeddings.weight"] = rng.normal(0, 0.1, (250_002, 16))
    prefix = {"xlm-roberta": "roberta"}.get(family, family)
    tensors = {f"{prefix}.{name}": value.astype(np.float32) for name, value in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    return folder
