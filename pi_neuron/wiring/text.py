"""The wiring as plain text."""

import textwrap
from collections.abc import Iterator

from pi_neuron.config.schema import Config
from pi_neuron.wiring.diagram import WiringDiagram, diagram_for
from pi_neuron.wiring.pins import header

ORIENTATION = "Pin 1 is at the SD card's end, in the inner row. Power off first."
BOOT_FILE = "/boot/firmware/config.txt"


def describe(config: Config) -> str:
    diagram = diagram_for(config)
    sections = [_header(diagram), *_connections(diagram), _parts(diagram), _boot(diagram)]
    return "\n\n".join("\n".join(lines) for section in sections if (lines := list(section))) + "\n"


def listed(names: list[str], room: int) -> str:
    """As many names as fit in so many characters, and a count of the rest."""
    for count in range(min(len(names), room), 0, -1):
        rest = f" +{len(names) - count}" if count < len(names) else ""
        if len(text := ", ".join(names[:count]) + rest) <= room:
            return text
    return shortened(names[0], room - len(rest)) + rest if names else ""


def shortened(words: str, room: int) -> str:
    """Cut out the middle of a text, and keep the end, where long names tend to differ."""
    tail = max(room // 3, 1)
    return f"{words[: max(room - tail - 1, 0)]}…{words[-tail:]}"


def _header(diagram: WiringDiagram) -> Iterator[str]:
    users = {pin: listed(use.names, 26) for pin, use in diagram.uses().items()}
    yield f"Wiring for {diagram.name}"
    yield from textwrap.wrap(ORIENTATION, 78)
    yield ""
    width = max(map(len, users.values()), default=0)
    for odd, even in zip(header()[::2], header()[1::2], strict=True):
        marks = " ".join("*" if pin in users else "." for pin in (odd, even))
        left = f"{users.get(odd, ''):>{width}}  {odd.name:>6} {odd.number:2}"
        yield f"  {left} {marks} {even.number:<2} {even.name:6}  {users.get(even, '')}".rstrip()


def _connections(diagram: WiringDiagram) -> Iterator[list[str]]:
    for circuit in diagram.circuits:
        yield [
            f"{', '.join(circuit.names)}: {circuit.kind}",
            *(f"  {' <-> '.join(net.terminals)}" for net in circuit.nets()),
            *textwrap.wrap(" ".join(circuit.notes), 78, initial_indent="  ", subsequent_indent="  "),
        ]
    if diagram.unwired:
        yield textwrap.wrap(f"No pins: {', '.join(diagram.unwired)}", 78, break_on_hyphens=False)


def _parts(diagram: WiringDiagram) -> Iterator[str]:
    if shopping := diagram.shopping():
        yield "Parts"
        yield from (f"  {count:2} x {item}" for item, count in shopping.items())


def _boot(diagram: WiringDiagram) -> Iterator[str]:
    yield f"Add to {BOOT_FILE}, then reboot:" if diagram.boot_lines else f"Nothing to add to {BOOT_FILE}."
    yield from (f"  {line}" for line in diagram.boot_lines)
