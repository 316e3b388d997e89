"""XLM-RoBERTa's configuration."""

import dataclasses
from typing import ClassVar

from prodcls.pretrained.bert.config import BertConfig


@dataclasses.dataclass(frozen=True)
class XLMRobertaConfig(BertConfig):
    """BERT's keys. fairseq counts positions from one past the padding's id."""

    model_type: ClassVar = "xlm-roberta"
    hub_prefix: ClassVar = "roberta"
    first_position: ClassVar = 2
