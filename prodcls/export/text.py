"""`data.text`'s cleaning in TensorFlow ops, so that a served model reads what `predict` reads."""

import html
import html.entities

import tensorflow as tf
import tensorflow_text

from prodcls.data import text

_MARK = "\x00"
_WHITE_SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]+"  # What `str.split` splits at.
# HTML gives some numbers below this another meaning, such as 146 for an apostrophe.
_FIRST_PLAIN_NUMBER = 160
_MOST_DIGITS = 8


class TextCleaner(tf.Module):
    """Turns HTML into plain text, inside a graph."""

    def __init__(self) -> None:
        super().__init__()
        named = {f"&{name}": value for name, value in html.entities.html5.items() if ";" in name}
        self._entities = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(list(named), list(named.values())), ""
        )

    def plain_description(self, texts: tf.Tensor) -> tf.Tensor:
        """Does what `data.text.plain_description` does."""
        return self.plain_text(tf.strings.regex_replace(texts, text.UNSHOWN_PATTERN, " "))

    def plain_text(self, texts: tf.Tensor) -> tf.Tensor:
        """Does what `data.text.plain_text` does."""
        texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")  # Mends broken bytes.
        texts = tf.strings.regex_replace(texts, text.INLINE_PATTERN, "")
        texts = tf.strings.regex_replace(texts, f"{text.BLOCK_PATTERN}|{_MARK}", " ")
        marked = tf.strings.regex_replace(texts, text.ENTITY_PATTERN, rf"{_MARK}\0{_MARK}")
        parts = tf.strings.split(marked, _MARK)
        texts = tf.strings.reduce_join(parts.with_values(self._unescape(parts.values)), axis=1)
        texts = tf.strings.strip(tf.strings.regex_replace(texts, _WHITE_SPACE, " "))
        return tensorflow_text.normalize_utf8(texts, "NFC")  # As the reader then does.

    def _unescape(self, parts: tf.Tensor) -> tf.Tensor:
        named = self._entities.lookup(parts)
        is_number = tf.strings.regex_full_match(parts, r"&#(\d+|[xX][[:xdigit:]]+);")
        numbers = _numbered_characters(tf.strings.lower(tf.where(is_number, parts, "")))
        return tf.where(is_number, numbers, tf.where(named != "", named, parts))


def _numbered_characters(entities: tf.Tensor) -> tf.Tensor:
    bases = tf.where(tf.strings.regex_full_match(entities, "&#x.*"), 16, 10)
    numerals = tf.strings.regex_replace(entities, "[&#x;]", "")
    codes = tf.strings.unicode_decode(numerals, "UTF-8")[:, ::-1]
    codes = codes.to_tensor(ord("0"), shape=[None, _MOST_DIGITS])
    digits = tf.where(codes < ord("a"), codes - ord("0"), codes - ord("a") + 10)
    numbers = tf.reduce_sum(digits * bases[:, None] ** tf.range(_MOST_DIGITS), axis=1)
    special = [html.unescape(f"&#{number};") for number in range(_FIRST_PLAIN_NUMBER)]
    return tf.where(
        numbers < _FIRST_PLAIN_NUMBER,
        tf.gather(special, tf.clip_by_value(numbers, 0, _FIRST_PLAIN_NUMBER - 1)),
        tf.strings.unicode_encode(numbers[:, None], "UTF-8"),
    )
