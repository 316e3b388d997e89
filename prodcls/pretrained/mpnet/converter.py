"""The names of MPNet's weights on the hub. The backbone knows them by BERT's."""

from collections.abc import Iterator

from prodcls.pretrained.bert import converter as bert
from prodcls.pretrained.config import Weight
from prodcls.pretrained.mpnet.config import MPNetConfig

DISTANCE_BIAS = "bert/encoder/relative_attention_bias"
_HUB_NAMES = {
    "attention.self.query": "attention.attn.q",
    "attention.self.key": "attention.attn.k",
    "attention.self.value": "attention.attn.v",
    "attention.output.dense": "attention.attn.o",
    "attention.output.LayerNorm": "attention.LayerNorm",
}


def list_weights(config: MPNetConfig) -> Iterator[Weight]:
    """Yields every weight."""
    shape = (config.relative_attention_num_buckets, config.num_attention_heads)
    yield Weight(DISTANCE_BIAS, shape, "encoder.relative_attention_bias.weight", depth=0)
    for weight in bert.list_weights(config):
        hub_name = weight.hub_name
        for in_bert, in_mpnet in _HUB_NAMES.items():
            hub_name = hub_name.replace(in_bert, in_mpnet)
        yield weight._replace(hub_name=hub_name)
