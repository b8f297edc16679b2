"""The functions that a rule may call."""

from pi_neuron.formula.parser import MAX_LENGTH
from pi_neuron.formula.rule_parser import Signature
from pi_neuron.network.transfer import ALIASES, FUNCTIONS, Activation


def _of_transfer(name: str) -> Signature:
    transfer = Activation(name).transfer
    if transfer.parameter is None or transfer.default is None:
        return Signature(f"{name}(x)")
    usage = f"{name}(x) or {name}(x, {transfer.parameter}={transfer.default:g})"
    return Signature(usage, options={transfer.parameter: transfer.default})


SIGNATURES = {
    "min": Signature("min(a, b, ...)", range(2, MAX_LENGTH)),
    "max": Signature("max(a, b, ...)", range(2, MAX_LENGTH)),
    "abs": Signature("abs(x)"),
    "clip": Signature("clip(x, low, high)", range(3, 4)),
    "pid": Signature(
        "pid(target, temp, kp=0.2, ti='10m', td='1m'), or give ki and kd in place of ti and td",
        range(2, 3),
        dict.fromkeys(("kp", "ti", "td", "ki", "kd"), 0.0),
        durations=("ti", "td"),
    ),
} | {name: _of_transfer(name) for name in (*FUNCTIONS, *ALIASES) if not Activation(name).transfer.whole_layer}
