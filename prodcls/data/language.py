"""Tells whether a catalogue is in English, which decides the encoder."""

from collections.abc import Sequence

_SAMPLE = 300
# One product's name is too short to show its language, and is often a brand.
_TEXTS_AT_ONCE = 10
_CHARACTERS = 300
_LEAST_ENGLISH_SHARE = 0.7


def is_english(texts: Sequence[str]) -> bool:
    """Whether most of an even sample of the texts is English."""
    import py3langid  # Its model takes a while to load.

    sample = [text[:_CHARACTERS].lower() for text in texts[:: max(1, len(texts) // _SAMPLE)]]
    starts = range(0, len(sample), _TEXTS_AT_ONCE)
    found = [py3langid.classify(" ".join(sample[n : n + _TEXTS_AT_ONCE]))[0] for n in starts]
    return found.count("en") >= _LEAST_ENGLISH_SHARE * len(found)
