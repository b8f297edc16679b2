"""One circuit as SVG."""

from xml.etree.ElementTree import Element

from pi_neuron.wiring.canvas import CARD, COLOURS, FAINT, INK, fitted, shape, stroke, write
from pi_neuron.wiring.circuit import TAP, Box, Circuit, Component, Point, Symbol, Tap

ROW = 26
_INNER_WIRE = "#66727f"

# Half its length, and its outline lying along the x axis with its first leg on the left.
_SYMBOLS: dict[Symbol, tuple[int, str]] = {
    "resistor": (15, "M-15-6h30v12h-30z"),
    "sensor": (15, "M-15-6h30v12h-30zM-15 11h6l20-22"),
    "capacitor": (4, "M-4-10v20M4-10v20"),
    "diode": (7, "M-7-8v16L7 0zM7-8v16"),
    "led": (7, "M-7-8v16L7 0zM7-8v16M-3 12l5 7m0-4v4h-4M5 12l5 7m0-4v4h-4"),
    "switch": (12, "M-12 0l22 10M-14 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0M10 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"),
    "fuse": (15, "M-15-6h30v12h-30zM-15 0h30"),
    "load": (13, "M-13 0a13 13 0 1 0 26 0a13 13 0 1 0-26 0M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"),
    "mains": (13, "M-13 0a13 13 0 1 0 26 0a13 13 0 1 0-26 0M0-8q8 4 0 8t0 8"),
    "motor": (13, "M-13 0a13 13 0 1 0 26 0a13 13 0 1 0-26 0M6 5H-6L2 0-6-5H6"),
    "supply": (4, "M-4-12v24M4-6v12M-17 10h7m-3.5-3.5v7"),
}


def draw_circuit(parent: Element, circuit: Circuit, top: float) -> float:
    """Draw a circuit from `top` down, and return the y coordinate at which it ends."""
    first, last = circuit.rows()
    group = shape(parent, "g", transform=f"translate(0 {top + ROW / 2 - first * ROW})")
    colour_at = {
        point: COLOURS[net.role] if net.role else _INNER_WIRE for net in circuit.nets() for point in net.points
    }
    for start, end in sorted(circuit.segments()):
        stroke(group, f"M{_at(start)}L{_at(end)}", colour_at[start], width=2.5)
    for box in circuit.boxes:
        _box(group, box, colour_at)
    for component in circuit.components:
        _component(group, component, colour_at)
    for gate in circuit.mosfets:
        _mosfet(group, gate)
    for x, row in circuit.junctions():
        shape(group, "circle", cx=x, cy=row * ROW, r=4, fill=colour_at[x, row])
    for tap in circuit.taps.values():
        _tap(group, tap)
    return top + (last - first + 1) * ROW


def _at(point: Point) -> str:
    return f"{point[0]} {point[1] * ROW}"


def _tap(parent: Element, tap: Tap) -> None:
    y, colour = tap.row * ROW, COLOURS[tap.role]
    group = shape(parent, "g", **({"data_pin": tap.number} if tap.pin else {}))
    # A chip's leg is square and hollow, so that nobody takes its number for one of the header's.
    fill, ink, corner = (colour, CARD, 11) if tap.pin else (CARD, colour, 2)
    shape(group, "rect", x=22, y=y - 11, width=TAP - 22, height=22, rx=corner, fill=fill, stroke=colour)
    if tap.pin:
        shape(group, "circle", cx=33, cy=y, r=9.5, fill=CARD)
        write(group, 33, y, str(tap.number), 12, fill=colour, text_anchor="middle", font_weight="bold")
        write(group, 50, y, tap.name, fill=ink, font_weight="bold")
    else:
        write(group, 75, y, f"ADC leg {tap.number}", fill=ink, text_anchor="middle", font_weight="bold")


def _box(parent: Element, box: Box, colour_at: dict[Point, str]) -> None:
    (left, right), rows = box.x, box.left | box.right
    top, bottom = (min(rows) - 1) * ROW - 11, max(rows) * ROW + 13
    shape(parent, "rect", x=left, y=top, width=right - left, height=bottom - top, rx=6, fill="#e9f0f7", stroke=FAINT)
    title = fitted(box.title, 13, right - left - 12)
    write(parent, (left + right) / 2, top + 15, title, text_anchor="middle", font_weight="bold")
    for edge, inset, anchor, labels in ((left, 9, "start", box.left), (right, -9, "end", box.right)):
        for row, label in labels.items():
            shape(parent, "rect", x=edge - 4, y=row * ROW - 4, width=8, height=8, fill=colour_at[edge, row])
            write(parent, edge + inset, row * ROW, fitted(label, 13, right - left - 10), text_anchor=anchor)


def _component(parent: Element, component: Component, colour_at: dict[Point, str]) -> None:
    (x1, row1), (x2, row2) = component.start, component.end
    x, y = (x1 + x2) / 2, (row1 + row2) * ROW / 2
    reach = (abs(x2 - x1) + abs(row2 - row1) * ROW) / 2
    half, outline = _SYMBOLS[component.symbol]
    # Upwards is mirrored, not turned, so that a symbol's marks stay on the side away from its label.
    turn = "" if row1 == row2 else " rotate(90)" if row2 > row1 else " rotate(90) scale(-1 1)"
    group = shape(parent, "g", transform=f"translate({x} {y}){turn}")
    stroke(group, f"M{-reach} 0H{-half}", colour_at[component.start], width=2.5)
    stroke(group, f"M{reach} 0H{half}", colour_at[component.end], width=2.5)
    fill = {"resistor": "#f3e3c3", "sensor": "#f3e3c3", "led": "#ffd84d", "diode": INK}.get(component.symbol, "none")
    stroke(group, outline, fill=fill, width=1.6)
    if row1 == row2:
        write(parent, x, y - 16, component.label, text_anchor="middle")
    elif component.label_left:
        write(parent, x - 19, y, component.label, text_anchor="end")
    else:
        write(parent, x + (12 if component.symbol == "resistor" else 17), y, component.label)


def _mosfet(parent: Element, gate: Point) -> None:
    group = shape(parent, "g", transform=f"translate({_at(gate)})")
    stroke(group, f"M0 0h16m0-11v22M22-14v7m0 3v8m0 3v7M22-10h18V-{ROW}M22 10h18M22 0h18V{ROW}", width=1.8)
    stroke(group, "M24 0l7-3v6z", fill=INK, width=1)
    for x, y, leg in ((3, -10, "G"), (46, -17, "D"), (46, 17, "S")):
        write(group, x, y, leg, 11, fill=FAINT)
    write(group, 48, 0, "MOSFET")
