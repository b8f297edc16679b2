"""The wiring as one SVG picture: a narrow column that fits a phone, with its own background."""

import textwrap
from xml.etree.ElementTree import Element, tostring

from pi_neuron.config.schema import Config
from pi_neuron.wiring.canvas import CARD, COLOURS, FAINT, INK, PAPER, RULE, fitted, printable, shape, width_of, write
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.diagram import WiringDiagram, diagram_for
from pi_neuron.wiring.pins import header
from pi_neuron.wiring.schematic import draw_circuit
from pi_neuron.wiring.text import BOOT_FILE, ORIENTATION, listed

WIDTH = 520
_MARGIN, _LEFT = 10, 22
_ROOM = WIDTH - 2 * _LEFT
_PITCH = 22


def draw(config: Config) -> str:
    """A whole SVG document that needs no script, style sheet or other file."""
    diagram = diagram_for(config)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", fill=INK)
    svg.attrib |= {
        "font-family": "Helvetica, Arial, sans-serif",
        "stroke-linecap": "round",
        "stroke-linejoin": "round",
    }
    shape(svg, "title").text = printable(f"Wiring for {diagram.name}")
    paper = shape(svg, "rect", width=WIDTH, rx=12, fill=PAPER)
    write(svg, _LEFT, 28, fitted(f"Wiring for {diagram.name}", 19, _ROOM * 0.9), 19, font_weight="bold")
    y = _header(svg, diagram, _paragraph(svg, ORIENTATION, 44) + 12)
    for circuit in diagram.circuits:
        y = _card(svg, circuit, y) + _MARGIN
    if diagram.unwired:
        y = _paragraph(svg, f"No pins: {listed(diagram.unwired, 300)}", y) + _MARGIN
    if diagram.boot_lines:
        y = _paragraph(svg, f"Add to {BOOT_FILE}, then reboot:", y)
        for line in diagram.boot_lines:
            y = _paragraph(svg, line, y, fill=INK, font_family="monospace")
        y += _MARGIN
    paper.set("height", f"{y:g}")
    svg.attrib |= {"viewBox": f"0 0 {WIDTH} {y:g}", "width": str(WIDTH), "height": f"{y:g}"}
    return tostring(svg, encoding="unicode") + "\n"


def _paragraph(parent: Element, words: str, top: float, fill: str = FAINT, **attributes: object) -> float:
    lines: list[str] = []
    for columns in range(80, 0, -2):
        lines = textwrap.wrap(words, columns, break_on_hyphens=False)
        if all(width_of(line, 13) <= _ROOM for line in lines):
            break
    for index, line in enumerate(lines):
        write(parent, _LEFT, top + 9 + 18 * index, line, 13, fill=fill, **attributes)
    return top + 18 * len(lines)


def _header(svg: Element, diagram: WiringDiagram, top: float) -> float:
    uses, middle = diagram.uses(), WIDTH // 2
    height = 20 * _PITCH + 8
    shape(svg, "rect", x=middle - 28, y=top, width=56, height=height, rx=6, fill="#dfe3e8")
    for pin in header():
        side, anchor = (-1, "end") if pin.column == 1 else (1, "start")
        x, y, use = middle + 13 * side, top + 4 + (pin.row - 0.5) * _PITCH, uses.get(pin)
        colour = COLOURS[use.role] if use else FAINT
        group = shape(svg, "g", **({"data_header_pin": pin.number} if use else {}))
        if use:
            room = 132
            names = next(text for count in range(24, 0, -1) if width_of(text := listed(use.names, count), 13) <= room)
            edge = middle + side * (103 + width_of(names, 13) + 12)
            band = {"x": round(min(x, edge)), "y": y - 10, "width": round(abs(edge - x)), "height": 20, "rx": 10}
            shape(group, "rect", **band, fill=colour, fill_opacity=0.13)
            write(group, middle + 103 * side, y, names, text_anchor=anchor)
        corner = 2 if pin.number == 1 else 10  # pin 1 is square, like its pad under the board
        shape(group, "rect", x=x - 10, y=y - 10, width=20, height=20, rx=corner, fill=colour if use else CARD)
        weight = "bold" if use else "normal"
        write(group, x, y, str(pin.number), 12, fill=CARD if use else FAINT, text_anchor="middle", font_weight=weight)
        write(group, middle + 35 * side, y, pin.name, fill=colour, text_anchor=anchor, font_weight=weight)
    return _legend(svg, diagram, top + height + 18)


def _legend(svg: Element, diagram: WiringDiagram, y: float) -> float:
    roles = {net.role for circuit in diagram.circuits for net in circuit.nets()}
    x = float(_LEFT)
    for role, colour in COLOURS.items():
        if role in roles:
            shape(svg, "circle", cx=round(x + 5), cy=y, r=5, fill=colour)
            write(svg, round(x + 14), y, role, 12, fill=FAINT)
            x += width_of(role, 12) + 28
    if not roles:
        return y - 6
    return _paragraph(svg, "Below, each numbered tag is a wire to that pin of the header.", y + 12) + _MARGIN


def _card(svg: Element, circuit: Circuit, top: float) -> float:
    group = shape(svg, "g", data_parts=" ".join(circuit.names))
    card = shape(group, "rect", x=_MARGIN, y=top, width=WIDTH - 2 * _MARGIN, rx=8, fill=CARD, stroke=RULE)
    kind = fitted(circuit.kind, 13, _ROOM * 0.6)
    names = fitted(listed(circuit.names, 64), 15, (_ROOM - width_of(kind, 13) - 12) * 0.9)
    write(group, _LEFT, top + 20, names, 15, font_weight="bold")
    write(group, WIDTH - _LEFT, top + 20, kind, fill=FAINT, text_anchor="end")
    y = draw_circuit(group, circuit, top + 38) + 6
    for note in circuit.notes:
        if note.startswith("Warning"):
            y = _paragraph(group, note, y, fill=COLOURS["5 V"])
    y = _paragraph(group, " ".join(note for note in circuit.notes if not note.startswith("Warning")), y) + 8
    card.set("height", f"{y - top:g}")
    return y
