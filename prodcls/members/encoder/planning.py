"""What can be said of an encoder member before TensorFlow loads."""

import logging
import math

from prodcls.errors import UserError
from prodcls.members.base import MemberSpec
from prodcls.modeling.parts import Parts
from prodcls.pretrained.hub import find_encoder

_log = logging.getLogger(__name__)
_SEQUENCE_LAYER_WIDTHS_SQUARED = 6
_FLOAT_BYTES = 4


def check_encoder(spec: MemberSpec) -> None:
    """Refuses an encoder that lacks a part which the member reads."""
    pretrained = find_encoder(spec.settings.encoder)
    parts = Parts.of(spec.name)
    if parts.pooler and not pretrained.has_pooler:
        raise UserError(
            f"{spec.settings.encoder} was saved without a pooler, which {spec.name} would read. "
            "Choose --members that do not, such as hidden_5 or mean."
        )
    if parts.class_tokens > pretrained.config.layer_count:
        _log.warning("%s: the encoder has fewer layers than that, so it takes them all", spec.name)


def estimate_bytes(spec: MemberSpec, products: int) -> int:
    """Estimates the size of the member's weights, closely enough to plan disk space."""
    pretrained = find_encoder(spec.settings.encoder)
    parts = Parts.of(spec.name)
    width = pretrained.config.width
    encoder = sum(math.prod(weight.shape) for weight in pretrained.weights)
    sequence = len(parts.sequence_layers) * _SEQUENCE_LAYER_WIDTHS_SQUARED * width**2
    heads = max(4, parts.class_tokens + 1) * width * spec.taxonomy.edge_count
    return _FLOAT_BYTES * (encoder + sequence + heads)
