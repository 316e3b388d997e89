"""The table of encoder families. A new family is a folder like `bert/`, and a row here."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from prodcls.pretrained import vocabularies
from prodcls.pretrained.bert import converter as bert
from prodcls.pretrained.bert.config import BertConfig
from prodcls.pretrained.config import EncoderConfig, Weight
from prodcls.pretrained.mpnet import converter as mpnet
from prodcls.pretrained.mpnet.config import MPNetConfig
from prodcls.pretrained.xlm_roberta.config import XLMRobertaConfig
from prodcls.pretrained.xlnet import converter as xlnet
from prodcls.pretrained.xlnet.config import XLNetConfig


class Family(NamedTuple):
    """The parts of one family. Those that need TensorFlow are named, and imported on first use.

    Attributes:
        list_weights: Yields every weight of a configuration.
        formats: The tokenizers that its models come with.
        backbone: A `Backbone` class.
        model_garden: A function that makes the variables to train, as Model Garden's encoder.
            A family that Model Garden lacks leaves it out, and trains plain variables.
        int8: A class that runs the backbone in int8, if the family has one.
    """

    config: type[EncoderConfig]
    list_weights: Callable[[Any], Iterator[Weight]]
    formats: tuple[vocabularies.VocabularyFormat, ...]
    backbone: str
    model_garden: str = ""
    int8: str = ""


FAMILIES = {
    BertConfig.model_type: Family(
        BertConfig,
        bert.list_weights,
        formats=(vocabularies.BERT, vocabularies.XLM_ROBERTA),
        backbone="prodcls.pretrained.bert.backbone:BertBackbone",
        model_garden="prodcls.pretrained.bert.model_garden:create_variables",
        int8="prodcls.pretrained.bert.int8:Int8Bert",
    ),
    MPNetConfig.model_type: Family(
        MPNetConfig,
        mpnet.list_weights,
        formats=(vocabularies.MPNET,),
        backbone="prodcls.pretrained.mpnet.backbone:MPNetBackbone",
        int8="prodcls.pretrained.bert.int8:Int8Bert",
    ),
    XLMRobertaConfig.model_type: Family(
        XLMRobertaConfig,
        bert.list_weights,
        formats=(vocabularies.XLM_ROBERTA,),
        backbone="prodcls.pretrained.bert.backbone:BertBackbone",
        model_garden="prodcls.pretrained.bert.model_garden:create_variables",
        int8="prodcls.pretrained.bert.int8:Int8Bert",
    ),
    XLNetConfig.model_type: Family(
        XLNetConfig,
        xlnet.list_weights,
        formats=(vocabularies.XLNET,),
        backbone="prodcls.pretrained.xlnet.backbone:XLNetBackbone",
        model_garden="prodcls.pretrained.xlnet.model_garden:create_variables",
    ),
}
