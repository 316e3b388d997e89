"""The lexical member's features, in TensorFlow ops alone so that a SavedModel can hold them.

Every n-gram is a 64-bit hash. Training and prediction both go through `count_ngrams`.
"""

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
_BLOCK_PARTS = [min(number, PART_COUNT - 1) for number in range(len(BLOCKS))]

_FIELD_CHARACTERS = 5000
_OPENING_CHARACTERS = 200
# These scripts put no spaces between words, so each letter with its marks counts as a word.
_UNSPACED_LETTER = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}ー]\p{M}*"
_FLAG_SPEC = tf.TensorSpec([], tf.bool)
_MULTIPLIER = 0x2545F4914F6CDD1D  # Odd and large; products wrap around at 64 bits.


class NgramCounts(NamedTuple):
    """One entry for each distinct n-gram of each product, all int64 [entries]."""

    rows: tf.Tensor
    blocks: tf.Tensor
    hashes: tf.Tensor
    counts: tf.Tensor


def _first_characters(texts: tf.Tensor, count: int) -> tf.Tensor:
    return tf.strings.substr(texts, 0, count, unit="UTF8_CHAR")


def _normalise(texts: tf.Tensor) -> tf.Tensor:
    """Lower-case words with one space around each."""
    folded = text.case_fold_utf8(_first_characters(texts, _FIELD_CHARACTERS))
    # Chinese and Japanese put no spaces between words, so each ideograph counts as one.
    spaced = tf.strings.regex_replace(" " + folded + " ", r"\p{Han}", r" \0 ")
    return tf.strings.regex_replace(spaced, r"[^\p{L}\p{N}\p{M}]+", " ")


def _units(texts: tf.Tensor, unit: str, splits_unspaced: tf.Tensor) -> tf.RaggedTensor:
    if unit == "character":
        return tf.cast(tf.strings.unicode_decode(texts, "UTF-8"), tf.int64)
    spaced = tf.strings.regex_replace(texts, _UNSPACED_LETTER, r" \0 ")
    words = tf.strings.split(tf.where(splits_unspaced, spaced, texts))
    return words.with_values(tf.strings.to_hash_bucket_fast(words.values, 2**62))


def _ngrams(units: tf.RaggedTensor, sizes: tuple[int, ...], salt: int) -> tuple[tf.Tensor, ...]:
    """The row and the rolling hash of every n-gram."""
    unit_rows = units.value_rowids()
    hashes = tf.ones_like(units.values) * salt
    all_rows = []
    all_hashes = []
    for size in range(1, max(sizes) + 1):
        last_units = units.values[size - 1 :]
        last_rows = unit_rows[size - 1 :]
        count = tf.size(last_units)
        hashes = (hashes[:count] * _MULTIPLIER) + last_units
        if size in sizes:
            within_one_row = tf.where(unit_rows[:count] == last_rows)[:, 0]
            all_rows.append(tf.gather(last_rows, within_one_row))
            all_hashes.append(tf.gather(hashes, within_one_row))
    return tf.concat(all_rows, 0), tf.concat(all_hashes, 0)


@tf.function(input_signature=[*TEXTS_SPEC, _FLAG_SPEC], autograph=False)
def count_ngrams(
    names: tf.Tensor, descriptions: tf.Tensor, extras: tf.Tensor, splits_unspaced: tf.Tensor
) -> NgramCounts:
    """Hashes and counts the n-grams of each product's blocks."""
    name = _normalise(names)
    description = _normalise(descriptions)
    sources = {
        "name": name,
        "description": description,
        "opening": _first_characters(description, _OPENING_CHARACTERS),
        "both": name + description,
        "extra": _normalise(extras),
    }
    parts = []
    for number, block in enumerate(BLOCKS):
        units = _units(sources[block.source], block.unit, splits_unspaced)
        rows, hashes = _ngrams(units, block.sizes, number + 1)
        _, entries, counts = tf.unique_with_counts(hashes * _MULTIPLIER + rows, out_idx=tf.int64)
        first = tf.math.unsorted_segment_min(tf.range(tf.size(rows)), entries, tf.size(counts))
        blocks = tf.ones_like(counts) * number
        parts.append((tf.gather(rows, first), blocks, tf.gather(hashes, first), counts))
    return NgramCounts(*(tf.concat(field, 0) for field in zip(*parts, strict=True)))


class Features(NamedTuple):
    """A sparse matrix of products by known n-grams, and how much of each text is known."""

    rows: tf.Tensor
    columns: tf.Tensor
    values: tf.Tensor
    parts: tf.Tensor
    familiarity: tf.Tensor


@tf.function(
    input_signature=[
        *TEXTS_SPEC,
        tf.TensorSpec([None], tf.int64),
        tf.TensorSpec([None]),
        _FLAG_SPEC,
    ],
    autograph=False,
)
def weigh_ngrams(
    names: tf.Tensor,
    descriptions: tf.Tensor,
    extras: tf.Tensor,
    vocabulary: tf.Tensor,
    idf: tf.Tensor,
    splits_unspaced: tf.Tensor,
) -> Features:
    """Computes sublinear TF-IDF over a sorted vocabulary of hashes.

    `idf` has one more entry, for unknown n-grams. They count towards a block's length, so that
    unfamiliar text gives small values and mild scores.
    """
    ngrams = count_ngrams(names, descriptions, extras, splits_unspaced)
    products = tf.size(names)
    unknown = tf.size(vocabulary)
    places = tf.searchsorted(vocabulary, ngrams.hashes)
    known = tf.gather(vocabulary, tf.minimum(places, unknown - 1)) == ngrams.hashes
    frequency = 1 + tf.math.log(tf.cast(ngrams.counts, tf.float32))
    values = frequency * tf.gather(idf, tf.where(known, places, unknown))

    segments = ngrams.rows * len(BLOCKS) + ngrams.blocks

    def block_sums(entries: tf.Tensor) -> tf.Tensor:
        sums = tf.math.unsorted_segment_sum(entries, segments, products * len(BLOCKS))
        return tf.reshape(sums, [-1, len(BLOCKS)])

    def familiarity_sums(entries: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(tf.gather(block_sums(entries), FAMILIARITY_BLOCKS, axis=1), axis=1)

    scales = tf.math.rsqrt(block_sums(tf.square(values))) * [block.weight for block in BLOCKS]
    values *= tf.gather(tf.reshape(scales, [-1]), segments)
    familiarity = tf.math.divide_no_nan(
        familiarity_sums(tf.cast(known, tf.float32)), familiarity_sums(tf.ones_like(values))
    )
    parts = tf.gather(_BLOCK_PARTS, ngrams.blocks[known])
    return Features(ngrams.rows[known], places[known], values[known], parts, familiarity)
