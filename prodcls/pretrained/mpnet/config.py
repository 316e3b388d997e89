"""MPNet's configuration."""

import dataclasses
from typing import ClassVar

from prodcls.pretrained.bert.config import BertConfig


@dataclasses.dataclass(frozen=True)
class MPNetConfig(BertConfig):
    """BERT's keys, with no token types. Positions count from one past the padding's id."""

    model_type: ClassVar = "mpnet"
    supported: ClassVar = BertConfig.supported | {"relative_attention_num_buckets": (32,)}
    hub_prefix: ClassVar = "mpnet"
    first_position: ClassVar = 2

    type_vocab_size: int = 0
    relative_attention_num_buckets: int = 32
