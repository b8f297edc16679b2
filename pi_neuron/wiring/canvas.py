"""The few SVG shapes that the picture is made of."""

import unicodedata
from xml.etree.ElementTree import Element, SubElement

from pi_neuron.wiring.pins import Role
from pi_neuron.wiring.text import shortened

INK, FAINT, RULE, PAPER, CARD = "#1f2933", "#5b6673", "#d5dae0", "#f5f6f8", "#ffffff"
# Each is dark enough to carry white text.
COLOURS: dict[Role, str] = {
    "3.3 V": "#c2570c",
    "5 V": "#c81e2b",
    "GND": "#2b3138",
    "input": "#1a63c9",
    "output": "#15803d",
    "bus": "#7c3aad",
    "own supply": "#b8207e",
}


def shape(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key.replace("_", "-"): str(value) for key, value in attributes.items()})


def write(parent: Element, x: float, y: float, words: str, size: int = 13, **attributes: object) -> Element:
    """Text whose middle is at the height `y`."""
    element = shape(parent, "text", x=x, y=round(y + size * 0.35, 1), font_size=size, **attributes)
    element.text = printable(words)
    return element


def stroke(parent: Element, path: str, colour: str = INK, fill: str = "none", width: float = 2) -> None:
    shape(parent, "path", d=path, stroke=colour, fill=fill, stroke_width=width)


def printable(words: str) -> str:
    """Replace control characters with spaces, since XML cannot hold them even when escaped."""
    return "".join(letter if letter.isprintable() else " " for letter in words)


def width_of(words: str, size: int) -> float:
    """Estimate the width of a text generously, since the reader's font is unknown."""
    return size * sum(map(_ems, words))


def fitted(words: str, size: int, room: float) -> str:
    if width_of(words, size) <= room:
        return words
    attempts = (shortened(words, count) for count in range(min(len(words), int(room)), 1, -1))
    return next((attempt for attempt in attempts if width_of(attempt, size) <= room), "…")


def _ems(letter: str) -> float:
    if letter in "mwMW…@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return 0.36 if letter in " .,:iljtfrI()" else 0.76 if letter.isupper() else 0.64
