"""A daemon's state as lines of text."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

CLOCK_NOTES = {
    "set": "{}",
    "waiting": "its schedule waits for the clock to be set",
    "unset": "{}; THE CLOCK IS NOT SET, and may be wrong",
}


def model_line(state: dict[str, Any]) -> str:
    if state["trial"]:
        after = f"version {state['version']}" if state["version"] else "no model"
        return f"trial {state['digest'][:12]} for {state['trial']['remaining']:.0f}s more, then {after}"
    return f"version {state['version']} ({state['digest'][:12]})" if state["digest"] else "no model"


def status_lines(state: dict[str, Any]) -> list[str]:
    loop = state["loop"]
    lines = [f"{state['name']}{' (simulated)' if state['simulated'] else ''}: {model_line(state)}"]
    if state["problem"]:
        lines.append(f"PROBLEM: {state['problem']}")
    if state["stopped"]:
        lines.append("STOPPED until `pi-neuron resume`")
    lines += [f"LATCHED until `pi-neuron resume`: {latch}" for latch in state["latched"]]
    lines += input_lines(state, state["inputs"]) + output_lines(state, state["outputs"])
    timing = f"{loop['ticks']:,} ticks, {loop['missed']:,} missed, p99 lateness {loop['late_p99_us']:,.0f} µs"
    lines.append(f"loop: {loop['rate']:g} Hz, {timing}" if loop["ok"] else "loop: DOWN, and being restarted")
    return lines


def input_lines(state: dict[str, Any], names: Iterable[str]) -> list[str]:
    lines, width = [], _name_width(state)
    for name in names:
        reading = state["inputs"][name]
        line = f"  in   {name:{width}}  {format(reading['value'], '.6g') if reading['ok'] else 'FAULT'}"
        if schedule := state.get("schedules", {}).get(name):  # an older daemon gives none
            source = "set by hand" if schedule["held"] else "schedule"
            when = datetime.fromisoformat(schedule["next_at"])
            plan = f"{source} until {when:%a %H:%M}, then {schedule['next_value']:g}"
            line += f" ({CLOCK_NOTES[schedule['clock']].format(plan)})"
        lines.append(line)
    return lines


def output_lines(state: dict[str, Any], names: Iterable[str]) -> list[str]:
    lines, width = [], _name_width(state)
    for name in names:
        output = state["outputs"][name]
        timer = "" if output["remaining"] is None else f" for {output['remaining']:.0f}s"
        proposal = "" if output["network"] is None else f", network proposes {output['network']:.3f}"
        lines.append(f"  out  {name:{width}}  {output['value']:<6.4g} ({output['reason']}{timer}{proposal})")
        if output["reason"] != "network" and output.get("cause"):  # an older daemon gives none
            lines.append(f"       {'':{width}}  {output['cause']}")
    return lines


def _name_width(state: dict[str, Any]) -> int:
    return max(map(len, [*state["inputs"], *state["outputs"]]))
