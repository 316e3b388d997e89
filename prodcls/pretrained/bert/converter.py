"""The names of BERT's weights in Google's TF1 release and on the hub."""

from collections.abc import Iterator

from prodcls.pretrained.bert.config import BertConfig
from prodcls.pretrained.config import Weight, layer_weights


def list_weights(config: BertConfig) -> Iterator[Weight]:
    """Yields every weight, from the embeddings up."""
    width = config.hidden_size
    inner = config.intermediate_size
    tables = {
        "word": config.vocab_size,
        "position": config.max_position_embeddings,
        "token_type": config.type_vocab_size,
    }
    for name, rows in tables.items():
        hub_name = f"embeddings.{name}_embeddings.weight"
        if rows:
            yield Weight(f"bert/embeddings/{name}_embeddings", (rows, width), hub_name, depth=0)
    yield from layer_weights("bert/embeddings/LayerNorm", (width,), "embeddings.LayerNorm", 0)
    parts = {
        "attention/self/query": (width, width),
        "attention/self/key": (width, width),
        "attention/self/value": (width, width),
        "attention/output/dense": (width, width),
        "attention/output/LayerNorm": (width,),
        "intermediate/dense": (width, inner),
        "output/dense": (inner, width),
        "output/LayerNorm": (width,),
    }
    for layer in range(config.num_hidden_layers):
        for name, shape in parts.items():
            hub_name = f"encoder.layer.{layer}.{name.replace('/', '.')}"
            yield from layer_weights(
                f"bert/encoder/layer_{layer}/{name}", shape, hub_name, layer + 1
            )
    yield from layer_weights("bert/pooler/dense", (width, width), "pooler.dense", None)
