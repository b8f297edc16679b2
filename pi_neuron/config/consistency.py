"""Checks that span several parts of a config, and refuse one that contradicts itself."""

import re

from pi_neuron.config.cutoffs import check_cutoffs
from pi_neuron.config.goals import check_goals
from pi_neuron.config.requirements import check_requirements
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, require_known, shown
from pi_neuron.formats.table import history_columns

# Columns of the history that are neither an input nor an output.
RESERVED_NAMES = (history_columns.TIME, history_columns.STOPPED)
FORCED_ON = "a non-zero safe, value or fault_value"


def check_consistency(config: Config) -> None:
    _check_names(config)
    _check_pins(config)
    _check_derived(config)
    _check_conflicts(config)
    check_cutoffs(config)
    _check_outputs(config)
    _check_interlocks(config)
    check_requirements(config)
    check_goals(config)
    _check_mqtt(config)


def _check_names(config: Config) -> None:
    # Tables match their headers to names without regard to case.
    taken = dict.fromkeys(RESERVED_NAMES, "a column of the history")
    for table, parts in (("inputs", config.inputs), ("outputs", config.outputs)):
        for name in parts:
            if not re.fullmatch(r"\w[\w-]{0,63}", name):
                raise InvalidError(table, f"the name {shown(name)}", "use 1 to 64 letters, digits, _ or -")
            if name.casefold() in taken:
                found = f"the name is taken by {taken[name.casefold()]}"
                raise InvalidError(f"{table}.{name}", found, "choose another")
            taken[name.casefold()] = f"{table}.{name}"
    if not config.outputs:
        raise InvalidError("outputs", "there are none", "add a table such as [outputs.led]")


def _check_pins(config: Config) -> None:
    owners: dict[int, str] = {}
    for pin, user in config.pin_users():
        if owners.setdefault(pin, user) != user:
            raise InvalidError(user, f"GPIO{pin} is taken by {owners[pin]}", "a pin has one owner")
    roles: dict[int, str] = {}
    for path, part in config.parts_by_path().items():
        for role, pin in part.bus_pins().items():
            if pin in owners or roles.setdefault(pin, role) != role:
                found = f"GPIO{pin} is taken by {owners.get(pin) or roles[pin]}"
                raise InvalidError(path, found, f"this part needs that pin as its {role}")


def _check_derived(config: Config) -> None:
    earlier = set(config.outputs)
    for name, part in config.inputs.items():
        if (source := part.derived_from) is not None and source not in earlier:
            require_known(f"inputs.{name}.of", source, "input or output", config.inputs | config.outputs)
            if config.inputs[source].derived_from is not None:
                raise InvalidError(
                    f"inputs.{name}.of", f"{source} is itself derived", "it must come earlier in the file"
                )
        earlier.add(name)


def _check_conflicts(config: Config) -> None:
    parts = config.parts_by_path()
    for path, part in parts.items():
        try:
            part.check_conflicts(parts.values())
        except InvalidError as error:
            raise InvalidError(f"{path}.{error.where}", error.found, error.expected) from None


def _check_outputs(config: Config) -> None:
    for name, output in config.outputs.items():
        for needed in output.needs or ():
            require_known(f"outputs.{name}.needs", needed, "input", config.inputs)
        if output.max_on is not None and config.can_be_forced_on(name):
            found = f"the output can be forced on, by {FORCED_ON}"
            raise InvalidError(
                f"outputs.{name}.max_on", found, "max_on would have to switch it off, so remove one of the two"
            )


def _check_interlocks(config: Config) -> None:
    for index, interlock in enumerate(config.interlocks):
        where = f"interlocks[{index}].outputs"
        for name in interlock.outputs:
            require_known(where, name, "output", config.outputs)
            if not config.outputs[name].zero_is_off:
                found = f'an interlock takes 0 for "off", and {name} rests elsewhere'
                raise InvalidError(where, found, "leave it out, or make its safe value 0")
        if len(set(interlock.outputs)) < len(interlock.outputs):
            raise InvalidError(where, "an output is listed twice", "list each once")
        forced = [name for name in interlock.outputs if config.can_be_forced_on(name)]
        if len(forced) > 1:
            found = f"{forced[0]} and {forced[1]} can both be forced on, by {FORCED_ON}"
            raise InvalidError(where, found, "only one output of an interlock can be forced on")


def _check_mqtt(config: Config) -> None:
    if config.mqtt is None:
        for name, part in config.inputs.items():
            if part.mqtt_subscription:
                raise InvalidError(f"inputs.{name}.topic", "there is no broker", "add an [mqtt] table with its host")
        return
    for name in config.mqtt.commands:
        require_known("mqtt.commands", name, "input or output", config.inputs | config.outputs)
        if name in config.inputs and not config.inputs[name].settable:
            found = f"{name} is a {config.inputs[name].type} input"
            raise InvalidError("mqtt.commands", found, "only outputs, and remote and setting inputs, can be set")
