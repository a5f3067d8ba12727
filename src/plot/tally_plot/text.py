"""The user's text, in pictures and in messages."""

import re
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


def figure(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def factor(labels: list[str]) -> tuple[str, list[str]]:
    """What sources such as "mesh(cells=8,order=shuffled)" share, and the rest of each with an option to a line."""
    if not any(label.endswith(")") for label in labels):
        return "", [printable(label)[-30:] for label in labels]
    parts = [re.split(r"[(,]", printable(label).removesuffix(")")) for label in labels]
    shared = [part for part in parts[0] if all(part in own for own in parts)]
    rests = [[part for part in own if part not in shared] for own in parts]
    # A word explains itself; a number needs its option's name.
    return ", ".join(shared), [
        "\n".join(re.sub(r"^\w+=(?=\D)", "", part)[-30:] for part in rest) or "default" for rest in rests
    ]
