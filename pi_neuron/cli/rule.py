"""`pi-neuron rule`."""

from argparse import Namespace

from pi_neuron.cli.targets import check_model_target
from pi_neuron.config.load import load_config
from pi_neuron.control.from_rules import model_file, model_from_rules
from pi_neuron.control.proving import prove
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model.model_json import save


def rule(arguments: Namespace) -> int:
    if "=" in arguments.rules:
        raise InvalidError("", "the shell has split a rule", 'put each in one pair of quotes: "heater = temp < target"')
    target = arguments.output
    check_model_target(target, {arguments.config: "the config"})
    config = load_config(arguments.config)
    present = model_file(config)
    result = model_from_rules(config, arguments.rules, present)
    network, holds = result.network, True
    if config.requirements:
        proof = prove(config, network)
        print(*proof.sentences, sep="\n")
        holds = proof.holds
    if not holds and present and present.resolve() == target.resolve():
        raise InvalidError(
            str(target),
            "not replaced, since the requirements are not proved for these rules",
            "change them, or give -o another name",
        )
    save(network, target)
    if result.kept:
        print(f"There is no rule for {', '.join(result.kept)}: kept as in {config.model}.")
    if result.idle:
        print(f"There is no rule for {', '.join(result.idle)}: left at the safe value. Push this model with --partial.")
    print(f"Wrote {target}: a {network.shape} network ({network.digest[:12]})")
    if not holds:
        print("The daemon will refuse it until every requirement holds.")
    return 0 if holds else 1
