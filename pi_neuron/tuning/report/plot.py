"""The report as one SVG picture, drawn from its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, tostring

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.report.prediction import NETWORK, PID, THERMOSTAT
from pi_neuron.wiring.canvas import CARD, FAINT, INK, RULE, fitted, shape, stroke, width_of, write

WIDTH, LEFT, RIGHT = 760, 70, 736
TALL, SHORT = 190, 56
BLUE, ORANGE, GREY, GREEN = "#1a63c9", "#d9730d", "#98a2ad", "#15803d"
COLOURS = {THERMOSTAT: GREY, PID: ORANGE, NETWORK: BLUE}  # in the order of drawing


class PlottedLine(NamedTuple):
    label: str
    colour: str
    times: Sequence[float | None]
    values: Sequence[float | None]
    width: float = 1.5


def draw(goals: Sequence[Mapping[str, Any]]) -> str:
    """A whole SVG document that needs no script, style sheet or other file."""
    svg = Element("svg", {"font-family": "Helvetica, Arial, sans-serif", "stroke-linejoin": "round"})
    svg.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "fill": INK}
    shape(svg, "title").text = "The recording beside its twin, and the predictions"
    paper, y = shape(svg, "rect", width=WIDTH, fill=CARD), 0.0
    for goal in goals:
        write(svg, 16, y + 26, fitted(goal["title"], 18, WIDTH * 0.85), 18, font_weight="bold")
        y = _predictions(svg, goal, _recording(svg, goal, y + 48) + 14) + 8
    paper.set("height", f"{y:g}")
    svg.attrib |= {"viewBox": f"0 0 {WIDTH} {y:g}", "width": str(WIDTH), "height": f"{y:g}"}
    return tostring(svg, encoding="unicode") + "\n"


def _recording(svg: Element, goal: Mapping[str, Any], y: float) -> float:
    rows = goal["recording"]
    curves = [
        PlottedLine("recorded", GREY, rows["times"], rows["recorded"], 3.5),
        PlottedLine("twin", GREEN, rows["times"], rows["twin"]),
    ]
    y = _panel(svg, y, TALL, f"Recorded: {_held(goal)}", curves)
    for name, values in rows["sources"].items():
        y = _panel(svg, y, SHORT, name, [PlottedLine("", FAINT, rows["times"], values, 1)])
    return _time_axis(svg, y, rows["times"])


def _predictions(svg: Element, goal: Mapping[str, Any], y: float) -> float:
    runs = {name: goal["predictions"][name] for name in COLOURS if name in goal["predictions"]}
    trial, times = goal["trial"], runs[NETWORK]["times"]
    curves = [PlottedLine("set-point", INK, [0, times[-1]], [trial["target"]] * 2, 0.7)]
    curves += [PlottedLine(name, COLOURS[name], run["times"], run["held"], 1.8) for name, run in runs.items()]
    y = _panel(svg, y, TALL, f"Predicted: {_held(goal)}", curves)
    x = round(LEFT + (RIGHT - LEFT) * trial["load_at"] / times[-1], 1)
    shape(svg, "path", d=f"M{x} {y - TALL - 6}v{TALL}", stroke=FAINT, stroke_dasharray="3 4")
    write(svg, x + 6, y - 18, "the load grows", 12, fill=FAINT)
    for output in goal["with"]:
        curves = [
            PlottedLine("", COLOURS[name], run["times"], run["outputs"][output], 1.2) for name, run in runs.items()
        ]
        y = _panel(svg, y, SHORT, output, curves)
    return _time_axis(svg, y, times)


def _held(goal: Mapping[str, Any]) -> str:
    return str(goal["hold"]) + (f" ({goal['unit']})" if goal["unit"] else "")


def _panel(svg: Element, y: float, height: float, title: str, curves: Sequence[PlottedLine]) -> float:
    """Draw a title, a legend and the curves from `y` down, and return where they end."""
    right = float(RIGHT)
    for curve in reversed([curve for curve in curves if curve.label]):
        right -= width_of(curve.label, 12) * 0.9
        write(svg, round(right), y + 10, curve.label, 12)
        stroke(svg, f"M{right - 20:.0f} {y + 10}h15", curve.colour, width=curve.width + 0.7)
        right -= 30
    write(svg, LEFT, y + 10, fitted(title, 13, right - LEFT), font_weight="bold" if height == TALL else "normal")

    top, everything = y + 24, np.concatenate([np.array(curve.values, float) for curve in curves])
    low, high = float(np.nanmin(everything)), float(np.nanmax(everything))
    margin = 0.05 * (high - low) or 0.5
    ends, rows = [low - margin, high + margin], [top + height, top]
    shape(svg, "rect", x=LEFT, y=top, width=RIGHT - LEFT, height=height, fill="none", stroke=RULE)
    for tick in _ticks(ends[0], ends[1], 7 if height == TALL else 3):
        row = round(float(np.interp(tick, ends, rows)), 1)
        stroke(svg, f"M{LEFT} {row}H{RIGHT}", RULE, width=0.6)
        write(svg, LEFT - 6, row, f"{tick:g}", 11, fill=FAINT, text_anchor="end")
    for curve in curves:
        times = np.array(curve.times, float)
        points = LEFT + (RIGHT - LEFT) * times / np.nanmax(times), np.interp(np.array(curve.values, float), ends, rows)
        stroke(svg, _path(*points), curve.colour, width=curve.width)
    return top + height + 6


def _time_axis(svg: Element, y: float, times: Sequence[float | None]) -> float:
    end = max(time or 0.0 for time in times)
    size, unit = next((each for each in ((86400, "d"), (3600, "h"), (60, "min")) if end >= 3 * each[0]), (1, "s"))
    for tick in _ticks(0, end / size, 10):
        x = round(LEFT + (RIGHT - LEFT) * tick * size / end, 1)
        write(svg, x, y + 6, f"{tick:g} {unit}", 11, fill=FAINT, text_anchor="middle")
    return y + 18


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between the two."""
    least = (high - low) / most
    power = 10 ** np.floor(np.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [float(step * count) for count in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)]


def _path(xs: Array, ys: Array) -> str:
    """A line through the points, which breaks at each NaN."""
    drawn = np.isfinite(xs + ys)
    commands = np.where(np.append(False, drawn[:-1]), "L", "M")
    return "".join(f"{to}{x:.1f} {y:.1f}" for to, x, y in zip(commands[drawn], xs[drawn], ys[drawn], strict=True))
