"""MPNet's forward pass."""

import numpy as np
import tensorflow as tf
from typing_extensions import override

from prodcls.pretrained.backbone import Packing
from prodcls.pretrained.bert.backbone import BertBackbone
from prodcls.pretrained.mpnet.converter import DISTANCE_BIAS

# The least distance in each bucket of one direction: exact up to 8, then a factor of sqrt(2) apart.
_BUCKET_STARTS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91)


class MPNetBackbone(BertBackbone):
    """BERT's pass, in which every layer adds the same learned bias to its attention scores."""

    @override
    def _score_bias(self, packing: Packing, hidden: tf.Tensor) -> tf.Tensor:
        longest = self.config.max_tokens
        offsets = np.arange(-longest, longest)
        buckets = np.searchsorted(_BUCKET_STARTS, np.abs(offsets), side="right") - 1
        buckets += len(_BUCKET_STARTS) * (offsets > 0)
        by_offset = tf.transpose(self._look_up(DISTANCE_BIAS, buckets))  # [heads, offsets]
        positions = tf.range(packing.length(hidden))
        key_from_query = positions[None, :] - positions[:, None]
        return packing.score_bias + tf.gather(by_offset, key_from_query + longest, axis=1)
