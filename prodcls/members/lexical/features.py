"""The lexical member's features, in TensorFlow ops alone so that a SavedModel can hold them.

Every n-gram is a 64-bit hash. Training, prediction and export all go through these functions.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import tensorflow as tf
import tensorflow_text as text

from prodcls.pretrained.tokenizer import TEXTS_SPEC


class Block(NamedTuple):
    """A group of n-grams whose TF-IDF vector is scaled to the length `weight`."""

    source: str
    unit: str
    sizes: tuple[int, ...]
    weight: float


BLOCKS = (
    Block("name", "word", (1, 2), 0.55),
    Block("name", "character", (3, 4, 5), 0.95),
    Block("description", "word", (1, 2), 0.75),
    Block("opening", "character", (4,), 0.5),
    Block("both", "word", (1,), 0.65),
    Block("extra", "word", (1, 2), 0.6),
    Block("extra", "character", (4,), 0.5),
)
# Shorter n-grams turn up in gibberish by chance, and longer ones are rare in a small catalogue.
FAMILIARITY_BLOCKS = (1, 3)
# A margin is added up in three parts: from the name's words, from its characters, and the rest.
PART_COUNT = 3
NO_SEGMENT = -1  # Segment sums pass over it.

_FIELD_CHARACTERS = 5000
_OPENING_CHARACTERS = 200
# These scripts put no spaces between words, so each letter with its marks counts as a word.
_UNSPACED_LETTER = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}ー]\p{M}*"
# All between two words, unless it is one space already. Each match takes time.
_GAP = r"[^ \p{L}\p{N}\p{M}][^\p{L}\p{N}\p{M}]*| [^\p{L}\p{N}\p{M}]+"
_INTEGERS_SPEC = tf.TensorSpec([None], tf.int32)
_MULTIPLIER = 0x2545F4914F6CDD1D  # Odd and large; products wrap around at 64 bits.


class NgramCounts(NamedTuple):
    """One entry for each distinct n-gram of each product's blocks, all [entries].

    Attributes:
        segments: The product's row times the number of blocks, plus the block's number. It is
            `NO_SEGMENT` for an n-gram that spans two texts, which is quicker than removing it.
    """

    segments: tf.Tensor
    hashes: tf.Tensor
    counts: tf.Tensor


class _Units(NamedTuple):
    """The words or characters of some texts, one after another: int32 rows and int64 values."""

    rows: tf.Tensor
    values: tf.Tensor


def owners(starts: tf.Tensor) -> tf.Tensor:
    """Returns each value's row, from int32 row splits. `value_rowids` builds a padded matrix."""
    steps = tf.raw_ops.DenseBincount(input=starts[1:], size=starts[-1] + 1, weights=starts[:0])
    return tf.cumsum(steps[:-1])


def _first_characters(texts: tf.Tensor, count: int) -> tf.Tensor:
    return tf.strings.substr(texts, 0, count, unit="UTF8_CHAR")


def _normalise(texts: tf.Tensor) -> tf.Tensor:
    """Lower-case words with one space around each."""
    folded = text.case_fold_utf8(_first_characters(texts, _FIELD_CHARACTERS))
    # Chinese and Japanese put no spaces between words, so each ideograph counts as one.
    spaced = tf.strings.regex_replace(" " + folded + " ", r"\p{Han}", r" \0 ")
    return tf.strings.regex_replace(spaced, _GAP, " ")


# The raw ops below leave less to trace than their wrappers, which build ragged tensors.
def _characters(texts: tf.Tensor) -> _Units:
    starts, values = tf.raw_ops.UnicodeDecode(input=texts, input_encoding="UTF-8", Tsplits=tf.int32)
    return _Units(owners(starts), tf.cast(values, tf.int64))


def _words(texts: tf.Tensor, splits_unspaced: bool) -> _Units:
    if splits_unspaced:
        texts = tf.strings.regex_replace(texts, _UNSPACED_LETTER, r" \0 ")
    places, words, _ = tf.raw_ops.StringSplitV2(input=texts, sep="")
    return _Units(tf.cast(places[:, 0], tf.int32), tf.strings.to_hash_bucket_fast(words, 2**62))


def _count_block(units: _Units, number: int) -> Iterator[NgramCounts]:
    """Counts each size of n-gram by itself, which keeps the tables in the processor's cache."""
    sizes = BLOCKS[number].sizes
    segments = units.rows * len(BLOCKS) + number
    hashes = units.values + (number + 1) * tf.constant(_MULTIPLIER, tf.int64)
    if 1 in sizes:
        yield _count(segments, hashes)
    for last in range(1, max(sizes)):
        hashes = hashes[:-1] * _MULTIPLIER + units.values[last:]
        if last + 1 in sizes:
            within_one_text = tf.equal(segments[:-last], segments[last:])
            yield _count(tf.where(within_one_text, segments[last:], NO_SEGMENT), hashes)


def _count(segments: tf.Tensor, hashes: tf.Tensor) -> NgramCounts:
    _, entries, counts = tf.unique_with_counts(hashes * _MULTIPLIER + tf.cast(segments, tf.int64))
    segments, hashes = (
        tf.math.unsorted_segment_max(x, entries, tf.size(counts)) for x in (segments, hashes)
    )
    return NgramCounts(segments, hashes, counts)


@functools.cache
def ngram_counter(splits_unspaced: bool) -> Callable[..., NgramCounts]:
    """Returns the function that hashes and counts the n-grams of names, descriptions and extras."""

    @tf.function(input_signature=TEXTS_SPEC, autograph=False)
    def count_ngrams(*fields: tf.Tensor) -> NgramCounts:
        texts = dict(zip(("name", "description", "extra"), map(_normalise, fields), strict=True))
        words = {source: _words(own, splits_unspaced) for source, own in texts.items()}
        # Single words alone are taken from this, so the rows need not be in order.
        both = zip(words["name"], words["description"], strict=True)
        words["both"] = _Units(*(tf.concat(field, 0) for field in both))
        texts["opening"] = _first_characters(texts["description"], _OPENING_CHARACTERS)
        found: list[NgramCounts] = []
        for number, block in enumerate(BLOCKS):
            units = (
                words[block.source] if block.unit == "word" else _characters(texts[block.source])
            )
            found += _count_block(units, number)
        return NgramCounts(*(tf.concat(field, 0) for field in zip(*found, strict=True)))

    return count_ngrams


class Features(NamedTuple):
    """A sparse matrix of products by n-grams, and how much of each text is known.

    The entries of unknown n-grams have the value zero, and are in column 0.
    """

    rows: tf.Tensor
    columns: tf.Tensor
    values: tf.Tensor
    parts: tf.Tensor
    familiarity: tf.Tensor


@tf.function(
    input_signature=[*[_INTEGERS_SPEC] * 3, tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)],
    autograph=False,
)
def weigh_ngrams(
    segments: tf.Tensor, counts: tf.Tensor, columns: tf.Tensor, idf: tf.Tensor, products: tf.Tensor
) -> Features:
    """Computes sublinear TF-IDF from `NgramCounts` and each n-gram's column.

    The last column is for unknown n-grams. They count towards a block's length, so that unfamiliar
    text gives small values and mild scores.
    """
    is_known = (columns < tf.size(idf) - 1) & (segments > NO_SEGMENT)
    values = (1 + tf.math.log(tf.cast(counts, tf.float32))) * tf.gather(idf, columns)

    def block_sums(entries: tf.Tensor) -> tf.Tensor:
        sums = tf.math.unsorted_segment_sum(entries, segments, products * len(BLOCKS))
        return tf.reshape(sums, [-1, len(BLOCKS)])

    def familiarity_sums(entries: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(tf.gather(block_sums(entries), FAMILIARITY_BLOCKS, axis=1), axis=1)

    scales = tf.math.rsqrt(block_sums(tf.square(values))) * [block.weight for block in BLOCKS]
    familiarity = tf.math.divide_no_nan(
        familiarity_sums(tf.cast(is_known, tf.float32)), familiarity_sums(tf.ones_like(values))
    )
    segments = tf.maximum(segments, 0)
    values = tf.where(is_known, values * tf.gather(tf.reshape(scales, [-1]), segments), 0.0)
    columns = tf.where(is_known, columns, 0)
    rows = tf.truncatediv(segments, len(BLOCKS))
    parts = tf.minimum(segments - rows * len(BLOCKS), PART_COUNT - 1)
    return Features(rows, columns, values, parts, familiarity)
