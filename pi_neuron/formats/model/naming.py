"""Giving names to the columns of an imported model."""

from collections.abc import Sequence
from dataclasses import replace

from pi_neuron.errors import InvalidError, located, shown
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import counted
from pi_neuron.network.parts import Port

Names = Sequence[str] | None


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index}" for index in range(count)]


def renamed(network: Network, inputs: Names, outputs: Names) -> Network:
    """The network with these names, in the order of its columns. None keeps the names that it has."""
    if inputs is None and outputs is None:
        return network
    return replace(
        network, inputs=_named(network.inputs, inputs, "input"), outputs=_named(network.outputs, outputs, "output")
    )


def require_one_name_each(name_count: int, port_count: int, noun: str) -> None:
    if name_count != port_count:
        raise InvalidError(
            f"--{noun}s",
            f"found {counted(name_count, 'name')}",
            f"the model has {counted(port_count, noun)}: give one name for each, in the order of training",
        )


def _named(ports: tuple[Port, ...], names: Names, noun: str) -> tuple[Port, ...]:
    if names is None:
        return ports
    where = f"--{noun}s"
    require_one_name_each(len(names), len(ports), noun)
    own = {port.name.casefold(): index for index, port in enumerate(ports)}
    for index, name in enumerate(names):
        if (place := own.get(name.casefold(), index)) != index:
            raise InvalidError(
                where,
                f"found {shown(name)} in place {index + 1}, but the file has it in place {place + 1}",
                f"keep the file's order: {shown([port.name for port in ports])}",
            )
    with located(where):
        return tuple(replace(port, name=name) for port, name in zip(ports, names, strict=True))
