"""The names of XLNet's weights in its TF1 release and on the hub."""

from collections.abc import Iterator

from prodcls.pretrained.config import Weight, layer_weights
from prodcls.pretrained.xlnet.config import XLNetConfig

TRANSFORMER = "model/transformer"
SUMMARY = "model/sequnece_summary/summary"  # The release's own spelling.


def list_weights(config: XLNetConfig) -> Iterator[Weight]:
    """Yields every weight, from the embeddings up."""
    width = config.d_model
    heads = (config.n_head, config.d_head)
    table = (config.vocab_size, width)
    yield Weight(f"{TRANSFORMER}/word_embedding/lookup_table", table, "word_embedding.weight", 0)
    # Each of these is one variable for all layers, so it is frozen along with the first.
    shared = {"r_w_bias": heads, "r_r_bias": heads, "r_s_bias": heads, "seg_embed": (2, *heads)}
    for name, shape in shared.items():
        hub_name = f"layer.{{}}.rel_attn.{name}"
        yield Weight(f"{TRANSFORMER}/{name}", (config.n_layer, *shape), hub_name, depth=1)
    parts = {
        "rel_attn/LayerNorm": (width,),
        "ff/layer_1": (width, config.d_inner),
        "ff/layer_2": (config.d_inner, width),
        "ff/LayerNorm": (width,),
    }
    for layer in range(config.n_layer):
        prefix = f"{TRANSFORMER}/layer_{layer}"
        for letter in "qkvro":
            name = f"{prefix}/rel_attn/{letter}/kernel"
            hub_name = f"layer.{layer}.rel_attn.{letter}"
            yield Weight(name, (width, *heads), hub_name, layer + 1, flipped=letter == "o")
        for name, size in parts.items():
            hub_name = f"layer.{layer}.{name}".replace("/", ".").replace("LayerNorm", "layer_norm")
            yield from layer_weights(f"{prefix}/{name}", size, hub_name, layer + 1)
    for weight in layer_weights(SUMMARY, (width, width), "sequence_summary.summary", None):
        yield weight._replace(optional=True)
