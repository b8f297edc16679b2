"""`pi_neuron.rule`: from a config and rules in words to a model."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.control.domain import input_domain
from pi_neuron.control.kept import kept_part
from pi_neuron.control.loading import FilePath, as_config
from pi_neuron.errors import InvalidError, TooLargeError, located, require_known, shown
from pi_neuron.formula.bounds import ANYTHING, Span
from pi_neuron.formula.rule_parser import parse_rule
from pi_neuron.formula.tree import Node, names_in
from pi_neuron.formula.words import error_at
from pi_neuron.network.compose import side_by_side
from pi_neuron.network.model import Network
from pi_neuron.rules.compiler import compile_rules
from pi_neuron.rules.functions import SIGNATURES
from pi_neuron.rules.pid import PidWriter

MOST_RULES, MOST_CHARACTERS = 100, 10_000


@dataclass(frozen=True)
class Ruled:
    network: Network
    kept: list[str]  # outputs with no rule, which do what the present model does
    idle: list[str]  # outputs with no rule and no present model, which rest at their safe values


def rule(config: FilePath | Config, *rules: str, model: FilePath | Network | None = None) -> Network:
    """Compile rules such as "heater = temp < target" to a network that gives exactly their values.

    Outputs that no rule names keep what `model`, or else the config's model, does for them.
    """
    config = as_config(config)
    return model_from_rules(config, rules, model or model_file(config)).network


def model_file(config: Config) -> Path | None:
    """The config's model, if it exists yet: these rules may be what first makes it."""
    return path if config.model and (path := config.locate(config.model)).exists() else None


def model_from_rules(config: Config, rules: Sequence[str], present: FilePath | Network | None) -> Ruled:
    trees = _parsed(config, rules)
    kept = kept_part(config, trees, present)
    network = _compiled(config, trees, kept)
    if kept:  # the first keeps its scaling, and so the rules keep their exact boundaries
        network = side_by_side([network, kept], [*config.inputs, *config.outputs])
    idle = [name for name in config.outputs if name not in network.output_names]
    return Ruled(network, list(kept.output_names) if kept else [], idle)


def _parsed(config: Config, rules: Sequence[str]) -> dict[str, Node]:
    if not rules or not all(isinstance(text, str) for text in rules):
        raise InvalidError("rules", f"found {shown(list(rules))}", 'give each as text, as in "heater = temp < target"')
    if len(rules) > MOST_RULES or sum(map(len, rules)) > MOST_CHARACTERS:
        limit = f"the limit is {MOST_RULES} rules, with {MOST_CHARACTERS:,} characters in all"
        raise TooLargeError("rules", "they are too long", limit)
    formulas = {}
    for number, text in enumerate(rules, 1):
        with located(f"rule {number}"):
            output, formula = parse_rule(unicodedata.normalize("NFC", text), SIGNATURES)  # as names in a config are
            require_known("", output, "output", config.outputs)
            formula.require_names(config.inputs | config.outputs, "input or output")
            if output in formulas:
                raise InvalidError("", f"{output} has a rule already", "join the two with if and else, min or max")
        formulas[output] = formula
    for output, formula in formulas.items():
        for use in names_in(formula.tree):
            if use.name not in config.inputs and use.name not in formulas:
                remedy = f'give it one, or read it through an input with type = "previous" and of = "{use.name}"'
                refusal = error_at(formula.text, use.at, f"the output {use.name} has no rule", remedy)
                raise InvalidError(output, refusal.found, refusal.expected)
    return {output: formulas[output].tree for output in config.outputs if output in formulas}


def _compiled(config: Config, trees: dict[str, Node], kept: Network | None) -> Network:
    settings = [name for name, part in config.inputs.items() if part.is_setting]
    ranges = {name: part.range_within_limits for name, part in config.outputs.items()}
    pids = PidWriter(config.inputs, settings, ranges, 1 / config.loop.rate)
    trees = pids.rewrite(trees)
    for name in pids.integrating:
        if config.outputs[name].switch_thresholds:
            found = "it is only on or off, so a pid's integral could not settle"
            raise InvalidError(name, found, 'give it type = "slow_pwm", or write a thermostat')

    domain = {name: input_domain(name, config) for name in config.inputs}
    switches = [name for name, span in domain.items() if span.whole]
    used = {use.name for tree in trees.values() for use in names_in(tree)}
    names = [name for name in config.inputs if name in used]
    if not names:  # a network needs one input, so choose the one whose fault would matter least
        shared = [name for name in kept.input_names if name in config.inputs] if kept else []
        names = [*shared, *settings, *switches, *config.inputs][:1]
    if not names:
        raise InvalidError("inputs", "the config has none", "a model needs at least one")
    spans: dict[str, Span] = {name: domain[name][:2] for name in names}
    spans |= {port.name: spans.get(str(port.of), ANYTHING) for port in pids.memories}
    return compile_rules(trees, spans, switches).with_memories(pids.memories, None)
