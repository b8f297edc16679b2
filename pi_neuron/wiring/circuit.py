"""A small schematic. Its connections are worked out from its drawing, so text and picture cannot disagree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from pi_neuron.wiring.pins import HeaderPin, Rail, Rails, Role, gpio

Point = tuple[int, int]  # pixels across, rows down
Symbol = Literal[
    "resistor", "sensor", "capacitor", "diode", "led", "switch", "fuse", "load", "motor", "supply", "mains"
]

TAP = 128  # where the wires from the header begin

_ENDS: dict[Symbol, tuple[str, str]] = {
    "diode": ("anode", "cathode (band)"),
    "led": ("anode (long leg)", "cathode"),
    "load": ("+", "-"),
    "supply": ("+", "-"),
    "mains": ("live", "neutral"),
}


@dataclass(frozen=True)
class Tap:
    """Where a wire arrives: from the header, or else from a leg of a chip in another circuit."""

    row: int
    number: int
    name: str
    role: Role
    pin: HeaderPin | None


@dataclass(frozen=True)
class Component:
    symbol: Symbol
    label: str
    start: Point
    end: Point
    label_left: bool


@dataclass(frozen=True)
class Box:
    """A board or chip, with its terminals by row."""

    title: str
    x: tuple[int, int]
    left: dict[int, str]
    right: dict[int, str]


@dataclass
class Net:
    """The points and terminals that are joined by wires."""

    points: set[Point]
    terminals: list[str] = field(default_factory=list)
    role: Role | None = None


class Circuit:
    def __init__(self, names: list[str], kind: str, near: int, rails: Rails) -> None:
        self.names = names  # of the inputs and outputs that it serves
        self.kind = kind
        self.taps: dict[int, Tap] = {}
        self.components: list[Component] = []
        self.boxes: list[Box] = []
        self.mosfets: list[Point] = []  # each by its gate
        self.wires: list[tuple[Point, Point]] = []
        self.notes: list[str] = []
        self.shopping: Counter[str] = Counter()
        self._terminals: list[tuple[Point, str, Role | None]] = []
        self._near = gpio(near)
        self._rails = rails
        self._supply_pins: dict[Rail, HeaderPin] = {}
        self._resistors = 0

    def signal(self, row: int, number: int, role: Role, to: int) -> None:
        """A wire along a row from a GPIO."""
        pin = gpio(number)
        self.tap(Tap(row, pin.number, pin.name, role, pin), to)

    def rail(self, row: int, rail: Rail, to: int) -> None:
        """A wire along a row from one of the header's supply pins."""
        if rail not in self._supply_pins:
            self._supply_pins[rail] = self._rails.take(rail, self._near)
        pin = self._supply_pins[rail]
        self.tap(Tap(row, pin.number, pin.name, rail, pin), to)

    def tap(self, tap: Tap, to: int) -> None:
        if tap.row not in self.taps:
            self.taps[tap.row] = tap
            place = "Pi pin" if tap.pin else "ADC leg"
            self._terminals.append(((TAP, tap.row), f"{place} {tap.number} ({tap.name})", tap.role))
        self.wire((TAP, tap.row), (to, tap.row))

    def wire(self, *corners: Point) -> None:
        self.wires += pairwise(corners)

    def add(self, symbol: Symbol, label: str, start: Point, end: Point, buy: str, label_left: bool = False) -> None:
        """A part with two legs. `start` is its anode or its plus."""
        self.components.append(Component(symbol, label, start, end, label_left))
        self.shopping[buy] += 1
        first, second = _ENDS.get(symbol, ("end 1", "end 2"))
        self._terminals.append((start, f"{label} {first}", "own supply" if symbol in ("supply", "mains") else None))
        self._terminals.append((end, f"{label} {second}", None))

    def resistor(self, value: str, start: Point, end: Point) -> None:
        self._resistors += 1
        self.add("resistor", f"R{self._resistors} {value}", start, end, f"{value} resistor")

    def mosfet(self, gate: Point, buy: str) -> None:
        x, row = gate
        self.mosfets.append(gate)
        self.shopping[buy] += 1
        for point, leg in ((gate, "gate"), ((x + 40, row - 1), "drain"), ((x + 40, row + 1), "source")):
            self._terminals.append((point, f"MOSFET {leg}", None))

    def box(
        self, title: str, x: tuple[int, int], left: dict[int, str], right: dict[int, str] | None = None, buy: str = ""
    ) -> None:
        self.boxes.append(Box(title, x, left, right or {}))
        self.shopping[buy or title] += 1
        for edge, terminals in zip(x, (left, right or {}), strict=True):
            self._terminals += [((edge, row), f"{title} {label}", None) for row, label in terminals.items()]

    def rows(self) -> tuple[int, int]:
        """Return the first and the last row in use. A box's title takes a row."""
        rows = [row for _, row in self._points()] + [min(box.left | box.right) - 1 for box in self.boxes]
        return min(rows), max(rows)

    def segments(self) -> set[tuple[Point, Point]]:
        """The wires, cut wherever a leg or another wire's corner lies on one."""
        points = sorted(self._points())
        return {piece for wire in self.wires for piece in pairwise(_along(wire, points))}

    def junctions(self) -> list[Point]:
        meetings = Counter(point for segment in self.segments() for point in segment)
        meetings.update(point for point, _, _ in self._terminals)
        return sorted(point for point, count in meetings.items() if count > 2)

    def nets(self) -> list[Net]:
        net_at = {point: Net({point}) for point in self._points()}
        for start, end in self.segments():
            joined = Net(net_at[start].points | net_at[end].points)
            net_at.update(dict.fromkeys(joined.points, joined))
        nets: list[Net] = []
        # Taps go first, so that each connection reads from the Pi outwards.
        for point, terminal, role in sorted(self._terminals, key=lambda each: (each[0][0] != TAP, each[0][::-1])):
            net = net_at[point]
            if not net.terminals:
                nets.append(net)
            net.terminals.append(terminal)
            net.role = net.role or role
        return nets

    def _points(self) -> set[Point]:
        return {point for wire in self.wires for point in wire} | {point for point, _, _ in self._terminals}


def _along(wire: tuple[Point, Point], points: list[Point]) -> Iterator[Point]:
    (left, top), (right, bottom) = sorted(wire)
    return ((x, row) for x, row in points if left <= x <= right and top <= row <= bottom)
