"""`pi-neuron replay`."""

import json
from argparse import Namespace
from dataclasses import asdict

import numpy as np

from pi_neuron import files
from pi_neuron.cli.table_options import table_options
from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.control.proving import DEFAULT_SECONDS, prove_bound
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import read_table
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import counted
from pi_neuron.service.models.admission import bind_file
from pi_neuron.simulation import replay as run
from pi_neuron.simulation.comparison import Behaviour, Comparison, compare
from pi_neuron.simulation.from_table import recording_from, require_known_columns
from pi_neuron.simulation.recording import joined
from pi_neuron.validation import write_duration

SPANS_SHOWN = 5


def replay(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    own_model = config.locate(config.model) if config.model else None
    if not (model := arguments.model or own_model):
        raise InvalidError(str(arguments.config), "it names no model", "give one with --model")
    sources = {path.resolve() for path in (arguments.config, model, own_model or model, *arguments.tables)}
    if arguments.output and arguments.output.resolve() in sources:
        raise InvalidError(f"-o {arguments.output}", "that is the recording, config or model", "choose another name")
    network, candidate = bind_file(model, config)
    options, parts, held = table_options(arguments), [], dict[str, None]()
    require_known_columns(options, config)
    for path in arguments.tables:
        table = read_table(path, options)
        parts.append(recording_from(table, config, str(path), arguments.raw))
        held |= dict.fromkeys(name for name in [*config.inputs, *config.outputs] if table.holds(name))
    if len({part.filtered for part in parts}) > 1:
        raise InvalidError("CSV", "some files are the daemon's history and some are not", "replay each kind by itself")
    recorded = joined(parts)
    if ((np.diff(recorded.times) < 0) & ~recorded.fresh_starts[1:]).any():
        raise InvalidError("CSV", "one file begins before the one ahead of it ends", "list them oldest first")

    replayed, baseline = run.replay(recorded, config, candidate), None
    if arguments.model and own_model and np.isnan(recorded.values).all():
        baseline = run.replay(recorded, config, bind_file(own_model, config)[1])
    if arguments.output:
        with files.replacing(arguments.output) as draft, draft.open("wb") as file:
            file.writelines(replayed.rows.to_csv(config))
    comparison = compare(recorded, replayed, config, baseline)
    notes = [] if recorded.filtered else _calibration_notes(config, arguments.raw)
    notes += comparison.notes
    if held:
        notes.append(f"each value of {', '.join(held)} was taken to hold until the next")
    notes += _refusal(network, config)
    if arguments.json:
        print(json.dumps(asdict(comparison) | {"notes": notes}, indent=2))
    else:
        print(_report(comparison, "config's model" if baseline else "recorded", notes))


def _refusal(network: Network, config: Config) -> list[str]:
    try:
        prove_bound(config, network, DEFAULT_SECONDS).require()
    except InvalidError as error:
        return [f"the daemon would refuse this model: {error}"]
    return []


def _calibration_notes(config: Config, raw: bool) -> list[str]:
    names = ", ".join(name for name, part in config.inputs.items() if part.calibration and not part.derived_from)
    if not names:
        return []
    if raw:
        return [f"calibration was applied to {names}"]
    return [f"calibration was not applied to {names}: the table is taken to be in true units. If it is not, add --raw"]


def _report(comparison: Comparison, baseline: str, notes: list[str]) -> str:
    def behaviour(label: str, of: Behaviour) -> str:
        switches = "switches not recorded" if of.switches is None else f"{of.switches:,} switches"
        return f"  {label:{len(baseline)}}  on for {of.on_time:,.1f}s, {switches}, mean {of.mean:.4g}"

    def listed(spans: list[tuple[float, float]]) -> str:
        shown = (f"{start - comparison.start:,.2f}-{end - comparison.start:,.2f}" for start, end in spans[:SPANS_SHOWN])
        return f"at {', '.join(shown)}{', ...' if len(spans) > SPANS_SHOWN else ''} seconds from the start"

    lines = [f"{counted(comparison.rows, 'row')} over {comparison.seconds:,.1f}s", *notes]
    if holes := comparison.holes:
        length = write_duration(sum(end - start for start, end in holes))
        lines.append(f"{counted(len(holes), 'hole')} with no rows for {length}, taken as a fault: {listed(holes)}")
    for name, output in comparison.outputs.items():
        if output.recorded is None:
            lines.append(f"{name}:")
        elif not output.differing_rows:
            lines.append(f"{name}: the same on every row")
        else:
            extent = f"{counted(output.differing_rows, 'row')} ({output.differing_seconds:,.1f}s)"
            lines.append(f"{name}: differs on {extent}, by up to {output.largest_difference:.4g}")
            lines.append(f"  {listed(output.differences)}")
        if output.recorded:
            lines.append(behaviour(baseline, output.recorded))
        lines.append(behaviour("replayed", output.replayed))
    return "\n".join(lines)
