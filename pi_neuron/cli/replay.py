"""`pi-neuron replay`."""

import json
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from pi_neuron import files
from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import read_table
from pi_neuron.service.models.admission import admit_file
from pi_neuron.simulation import replay as run
from pi_neuron.simulation.comparison import Behaviour, Comparison, compare
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.recording import joined

SPANS_SHOWN = 5


def replay(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    own_model = config.locate(config.model) if config.model else None
    if not (model := arguments.model or own_model):
        raise InvalidError(str(arguments.config), "it names no model", "give one with --model")
    sources = {path.resolve() for path in (arguments.config, model, own_model or model, *arguments.tables)}
    if arguments.output and arguments.output.resolve() in sources:
        raise InvalidError(f"-o {arguments.output}", "that is the recording, config or model", "choose another name")
    plan = _plan(model, config)
    recorded = joined([recording_from(read_table(path), config, str(path)) for path in arguments.tables])
    if ((np.diff(recorded.times) < 0) & ~recorded.fresh_starts[1:]).any():
        raise InvalidError("CSV", "one file begins before the one ahead of it ends", "list them oldest first")

    replayed, baseline = run.replay(recorded, config, plan), "recorded"
    if arguments.model and own_model and np.isnan(recorded.values).all():
        recorded = replace(recorded, values=run.replay(recorded, config, _plan(own_model, config)).values)
        baseline = "config's model"
    if arguments.output:
        with files.replacing(arguments.output) as draft, draft.open("wb") as file:
            file.writelines(replayed.to_csv(config))
    comparison = compare(recorded, replayed, config)
    print(json.dumps(asdict(comparison), indent=2) if arguments.json else _report(comparison, baseline))


def _plan(path: Path, config: Config) -> BoundModel:
    return admit_file(path, config, check_speed=False).plan  # this may not be the machine that will run it


def _report(comparison: Comparison, baseline: str) -> str:
    def behaviour(label: str, of: Behaviour) -> str:
        return f"  {label:{len(baseline)}}  on for {of.on_time:,.1f}s, {of.switches:,} switches, mean {of.mean:.4g}"

    lines = [f"{comparison.rows:,} rows over {comparison.seconds:,.1f}s"]
    for name, output in comparison.outputs.items():
        if output.recorded is None:
            lines.append(f"{name}:")
        elif not output.differing_rows:
            lines.append(f"{name}: the same on every row")
        else:
            extent = f"{output.differing_rows:,} rows ({output.differing_seconds:,.1f}s)"
            lines.append(f"{name}: differs on {extent}, by up to {output.largest_difference:.4g}")
            spans = [
                f"{start - comparison.start:,.2f}-{end - comparison.start:,.2f}" for start, end in output.differences
            ]
            more = ", ..." if len(spans) > SPANS_SHOWN else ""
            lines.append(f"  at {', '.join(spans[:SPANS_SHOWN])}{more} seconds from the start")
        if output.recorded:
            lines.append(behaviour(baseline, output.recorded))
        lines.append(behaviour("replayed", output.replayed))
    return "\n".join(lines)
