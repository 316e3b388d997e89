"""An encoder's outputs beside Hugging Face's PyTorch model, and tokens beside the original's."""

import operator

import numpy as np
import torch
import transformers
from official.nlp.tools.tokenization import FullTokenizer

from benchmarks import common
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_unlabelled
from prodcls.data.columns import Columns
from prodcls.pretrained import vocabularies
from prodcls.pretrained.backbone import Mode
from prodcls.pretrained.hub import find_encoder
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.pretrained.weights import load_backbone


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--encoder", default=common.BERT_BASE)
    flags = parser.parse_args()
    files = [
        flags.data / "mwpd" / f"{name}.json" for name in ("train", "validation", "test_public")
    ]
    products = read_unlabelled(files, ReadOptions(), Columns())
    pretrained = find_encoder(flags.encoder)
    tokenizer = Tokenizer(pretrained, "pair", 200)

    texts = [*products["name"], *products["description"]]
    if pretrained.format == vocabularies.BERT:
        # Model Garden ships the tokenizer of google-research/bert.
        google = FullTokenizer(str(pretrained.folder / "vocab.txt"), pretrained.lower_case)
        their_ids = [google.convert_tokens_to_ids(google.tokenize(text)) for text in texts]
    else:
        original = transformers.AutoTokenizer.from_pretrained(flags.encoder)
        their_ids = original(texts, add_special_tokens=False)["input_ids"]
    same = sum(map(operator.eq, their_ids, tokenizer.pieces.split(texts).to_list()))
    print(f"Token ids equal on {same:,} of {len(texts):,} texts: {same / len(texts):.3%}")

    tokens = tokenizer(products.sample(32, random_state=0)).pad(np.arange(32))
    ours = load_backbone(pretrained).encode(tokens, Mode())
    words, types, mask = (torch.tensor(part).long() for part in tokens)
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(pretrained.folder, dtype=torch.float32)
        theirs = model.eval()(
            # Some models tell padding by its id, when they number the positions.
            input_ids=words.where(mask > 0, model.config.pad_token_id),
            attention_mask=mask,
            token_type_ids=types,
            output_hidden_states=True,
        )
    compared = {
        "[CLS] of every layer": (ours.class_tokens, torch.stack(theirs.hidden_states[1:])[:, :, 0]),
        "every token of the last layer": (
            ours.sequence,
            theirs.last_hidden_state * mask[..., None],
        ),
        "pooler": (ours.pooled, theirs.pooler_output),
    }
    rows = []
    for name, (our_vectors, their_vectors) in compared.items():
        gaps = np.abs(np.array(our_vectors) - their_vectors.numpy()).max(axis=-1)
        gaps = gaps[tokens.mask > 0] if gaps.shape == mask.shape else gaps
        rows.append(
            {
                "output": name,
                "vectors": gaps.size,
                "over 1e-4": (gaps > 1e-4).sum(),
                "median difference": f"{np.median(gaps):.1e}",
                "largest": f"{gaps.max():.1e}",
            }
        )
    common.show(f"{flags.encoder} in float32, on 32 padded MWPD products", rows)


if __name__ == "__main__":
    main()
