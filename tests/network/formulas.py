"""The transfer functions as the manual gives them, one Python float at a time, sharing no code with the product."""

import math


def exp(n):
    return math.exp(n) if n < 709 else math.inf


def softplus(n):
    return n if n > 700 else math.log1p(math.exp(n))


FORMULAS = {
    "sigmoid": lambda n, _: 1 / (1 + exp(-n)),
    "tanh": lambda n, _: math.tanh(n),
    "hardlim": lambda n, _: 1.0 if n >= 0 else 0.0,
    "hardlims": lambda n, _: 1.0 if n >= 0 else -1.0,
    "satlin": lambda n, _: min(max(n, 0.0), 1.0),
    "satlins": lambda n, _: min(max(n, -1.0), 1.0),
    "relu": lambda n, _: max(n, 0.0),
    "linear": lambda n, _: n,
    "tribas": lambda n, _: max(1 - abs(n), 0.0),
    "leaky_relu": lambda n, alpha: n if n >= 0 else alpha * n,
    "elu": lambda n, alpha: n if n >= 0 else alpha * math.expm1(n),
    "gaussian": lambda n, _: exp(-n * n / 2),
    "radbas": lambda n, _: exp(-n * n),
    "arctan": lambda n, _: 2 / math.pi * math.atan(math.pi * n / 2),
    "gudermannian": lambda n, _: 2 / math.pi * math.atan(math.sinh(max(-700, min(math.pi * n / 2, 700)))),
    "erf": lambda n, _: math.erf(math.sqrt(math.pi) * n / 2),
    "algebraic": lambda n, _: n / math.sqrt(1 + n * n),
    "generalised_logistic": lambda n, nu: (1 + exp(-n)) ** (-1 / nu),
    "softplus": lambda n, _: softplus(n),
    "silu": lambda n, _: n / (1 + exp(-n)),
}


def activate(activations, net_inputs):
    if activations[0].name == "compet":
        return [float(index == net_inputs.index(max(net_inputs))) for index in range(len(net_inputs))]
    if activations[0].name == "softmax":
        powers = [math.exp(n - max(net_inputs)) for n in net_inputs]
        return [power / sum(powers) for power in powers]
    return [FORMULAS[f.name](n, f.parameter) for f, n in zip(activations, net_inputs, strict=True)]
