"""The user's text, in pictures and in messages."""

import textwrap


class BadInputError(Exception):
    """Ends the program with status 2."""


def printable(text: str) -> str:
    """With control characters spelt out: they would steer a terminal, and are not allowed in SVG."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def title(*lines: str) -> str:
    """Wrapped to a panel's width."""
    return "\n".join(textwrap.fill(printable(line), 54, max_lines=3, placeholder=" ...") for line in lines if line)


def count(value: int) -> str:
    """Large powers of two as a deck writes them."""
    return f"2^{value.bit_length() - 1}" if value >= 2**14 and value.bit_count() == 1 else str(value)
