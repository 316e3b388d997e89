"""Limits on input, set far above real catalogues so that only a broken file meets them."""

MAX_FIELD_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 50_000_000
MAX_DEPTH = 20
MAX_DECOMPRESSED_BYTES = 200 * 10**9
# A workbook's strings are held in memory, so it has a lower limit than a stream.
MAX_WORKBOOK_BYTES = 4 * 10**9
# Real catalogues shrink 3 to 30 times. The ratio is applied only past the allowance.
MAX_COMPRESSION_RATIO = 250
COMPRESSION_ALLOWANCE_BYTES = 64 * 10**6


def decompressed_limit(compressed_bytes: int, ceiling: int = MAX_DECOMPRESSED_BYTES) -> int:
    """Returns how many bytes a packed file of this size may unpack to."""
    return min(ceiling, max(COMPRESSION_ALLOWANCE_BYTES, MAX_COMPRESSION_RATIO * compressed_bytes))
