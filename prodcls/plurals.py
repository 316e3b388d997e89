"""Counts in messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """Returns a number with its noun, as in `1 product` and `1,200 products`.

    Args:
        plural: The form for any number but 1, if that is not the noun and an `s`.
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
