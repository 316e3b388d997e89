"""XLNet beside transformers: real token ids, and a randomly initialised XLNet-Base."""

import re
import shutil

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks import common
from prodcls.pretrained.backbone import Mode
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.weights import load_backbone


def main() -> None:
    flags = common.parser(__doc__).parse_args()
    folder = flags.work / "random_xlnet"
    torch.manual_seed(0)
    config = transformers.XLNetConfig(
        vocab_size=32000, d_model=768, n_layer=12, n_head=12, d_inner=3072
    )
    config.save_pretrained(folder)
    shutil.copyfile(
        flags.data / "checkpoints/xlnet_base_no_weights/spiece.model", folder / "spiece.model"
    )
    model = transformers.XLNetLMHeadModel(config).eval().requires_grad_(False)
    for weight in model.parameters():  # Biases start at zero, where a mix-up would not show.
        weight += 0.01 * torch.randn_like(weight)

    products = common.read_mwpd(flags.data, "train.json", "validation.json")
    pairs = products[products["description"] != ""].sample(16, random_state=0)
    theirs = transformers.XLNetTokenizer.from_pretrained(folder)
    rows = []
    for file_format, is_zip in {"plain": False, "zip": True}.items():
        torch.save(
            model.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip
        )
        pretrained = find_encoder(str(folder))
        tokens = Tokenizer(pretrained, "pair", 128)(pairs).pad(np.arange(len(pairs)))
        words, types, mask = (torch.tensor(part).long() for part in tokens)
        inputs = {"input_ids": words, "token_type_ids": types, "attention_mask": mask}
        layers = torch.stack(
            model.transformer(**inputs, output_hidden_states=True).hidden_states[1:]
        )
        ours = load_backbone(pretrained).encode(tokens, Mode())
        gaps = {
            "<cls> of every layer": np.array(ours.class_tokens) - layers[:, :, -1].numpy(),
            "last layer": ours.sequence - (layers[-1] * mask[..., None]).numpy(),
        }
        rows.append({"file": file_format} | {k: f"{np.abs(v).max():.1e}" for k, v in gaps.items()})
    common.show("Largest difference on 16 padded pairs", rows)

    texts = pd.concat([products["name"], products["description"]]).tolist()
    our_ids = Tokenizer(pretrained, "pair", 128).pieces.split(texts).to_list()
    their_ids = theirs(texts, add_special_tokens=False)["input_ids"]
    differing = [b for a, b in zip(our_ids, their_ids, strict=True) if a != b]
    with_comma = {n for n, piece in enumerate(pretrained.vocabulary) if re.search(r"\d,$", piece)}
    print(
        f"Ids differ from those of transformers {transformers.__version__} on {len(differing)} of "
        f"{len(texts):,} texts. In {sum(not with_comma.isdisjoint(ids) for ids in differing)}, it "
        "keeps a comma on a number, which XLNet's own preparation splits off."
    )


if __name__ == "__main__":
    main()
