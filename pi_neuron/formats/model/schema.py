"""The keys and types of a model file. What the values must mean is checked by the network itself."""

from typing import Annotated, Literal

from pydantic import Field, SkipValidation

from pi_neuron.validation import Strict

Numbers = Annotated[list[float], Field(fail_fast=True)]


class PortDocument(Strict):
    """An input enters as (x - offset) / scale; an output leaves as a * scale + offset."""

    name: str
    offset: float = 0
    scale: float = 1
    of: str | None = Field(None, description="Makes an input a memory of this config input or guarded output.")
    smoothing: float = Field(0, description="A memory's time constant, in seconds.")
    delay: float = Field(0, description="How many seconds a memory looks back.")


class ActivationDocument(Strict):
    """A transfer function with its parameter."""

    name: str
    alpha: float | None = Field(None, description="For leaky_relu (default 0.01) and elu (default 1).")
    nu: float | None = Field(None, description="For generalised_logistic (default 2).")


class LayerDocument(Strict):
    """A neuron gives f(gain * (weights . x + bias))."""

    weights: list[Numbers] = Field(fail_fast=True, description="One row for each neuron.")
    biases: Numbers
    # The unions are told apart as they are read, so that an error speaks only of the form that was meant.
    activation: SkipValidation[str | ActivationDocument | list[str | ActivationDocument]] = "sigmoid"
    gain: float = 1


class CheckDocument(Strict):
    """Outputs that the model must give for these inputs, or be refused."""

    inputs: Numbers
    outputs: Numbers


class ModelDocument(Strict):
    """A feedforward network. Inputs and outputs bind to the config by name."""

    format: SkipValidation[Literal[1, 2]] = 1
    period: float | None = Field(None, description="The seconds from one run of the network to the next.")
    precision: SkipValidation[Literal["float64", "float32"]] = Field(
        "float64", description="The type of number in which the layers are computed."
    )
    inputs: list[SkipValidation[str | PortDocument]]
    layers: list[LayerDocument] = Field(fail_fast=True)
    outputs: list[SkipValidation[str | PortDocument]]
    checks: list[CheckDocument] = Field([], fail_fast=True)
