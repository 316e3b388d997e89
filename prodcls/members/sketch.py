"""A short vector of a product's letters, which tells alike products with no encoder."""

import numpy as np
import pandas as pd
import tensorflow as tf
import tensorflow_text as text

from prodcls.pretrained.tokenizer import TEXTS_SPEC, text_tensors

WIDTH = 512
_NAME_CHARACTERS = 300
_OTHER_CHARACTERS = 100
_NGRAM_SIZES = (3, 4)


@tf.function(input_signature=TEXTS_SPEC, autograph=False)
def sketch(names: tf.Tensor, descriptions: tf.Tensor, extras: tf.Tensor) -> tf.Tensor:
    """Hashes the character n-grams of the name and extra text into unit vectors of `WIDTH`."""
    name = tf.where(names == "", descriptions, names)
    parts = ((name, _NAME_CHARACTERS), (extras, _OTHER_CHARACTERS))
    joined = tf.strings.join([tf.strings.substr(x, 0, n, unit="UTF8_CHAR") for x, n in parts], " ")
    spaced = tf.strings.regex_replace(text.case_fold_utf8(joined), r"\p{Han}", r" \0 ")
    words = tf.strings.split(tf.strings.regex_replace(spaced, r"[^\p{L}\p{N}\p{M}]+", " "))
    letters = tf.strings.unicode_split(" " + words.values + " ", "UTF-8")
    ngrams = tf.strings.ngrams(letters, _NGRAM_SIZES, separator="")
    # Half of the n-grams count negatively, so that collisions cancel out.
    buckets = tf.strings.to_hash_bucket_fast(ngrams.values, 2 * WIDTH)
    rows = tf.gather(words.value_rowids(), ngrams.value_rowids())
    signs = tf.cast(buckets % 2 * 2 - 1, tf.float32)
    sums = tf.math.unsorted_segment_sum(signs, rows * WIDTH + buckets // 2, tf.size(names) * WIDTH)
    return tf.math.l2_normalize(tf.reshape(sums, [-1, WIDTH]), axis=1)


def sketch_products(products: pd.DataFrame) -> np.ndarray:
    """Sketches a frame of `name`, `description` and `extra`."""
    return sketch(*text_tensors(products)).numpy()
