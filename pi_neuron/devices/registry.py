"""From the `type` in a config to its driver. A driver is imported only when a config uses it."""

from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from pi_neuron.devices.driver import Driver, Input, Output
from pi_neuron.errors import InvalidError, shown, suggest

D = TypeVar("D", bound=Driver)


class Registry(Generic[D]):
    def __init__(self, group: str, built_in: dict[str, str]) -> None:
        self.group = group  # the entry points through which other packages add drivers
        self.built_in = built_in

    def driver(self, type_name: object) -> type[D]:
        if isinstance(type_name, str) and type_name in self.built_in:
            entry = EntryPoint(type_name, f"pi_neuron.devices.{self.built_in[type_name]}", self.group)
        else:
            added = entry_points(group=self.group)
            if not isinstance(type_name, str) or type_name not in added.names:
                found = "missing" if type_name is None else f"unknown type {shown(type_name)}"
                word = type_name if isinstance(type_name, str) else ""
                raise InvalidError("type", found, suggest(word, [*self.built_in, *added.names]))
            entry = added[type_name]
        driver: type[D] = entry.load()
        return driver

    def parse(self, options: object) -> D:
        if not isinstance(options, dict):
            raise ValueError("it should be a table with a type")
        return self.driver(options.get("type")).model_validate(options)


INPUTS: Registry[Input] = Registry(
    "pi_neuron.inputs",
    {
        "digital": "inputs.digital:DigitalInput",
        "remote": "inputs.requested:RemoteInput",
        "setting": "inputs.requested:SettingInput",
        "previous": "inputs.derived:PreviousInput",
        "rate": "inputs.derived:RateInput",
        "ds18b20": "inputs.ds18b20:Ds18b20Input",
        "iio": "inputs.iio:IioInput",
        "hwmon": "inputs.hwmon:HwmonInput",
        "cpu_temperature": "inputs.cpu_temperature:CpuTemperatureInput",
        "time_of_day": "inputs.time_of_day:TimeOfDayInput",
        "distance": "inputs.distance:DistanceInput",
        "pulse_rate": "inputs.pulse_rate:PulseRateInput",
        "rotary": "inputs.rotary:RotaryInput",
        **{
            f"mcp{number}": "inputs.mcp3xxx:Mcp3xxxInput"
            for number in (3001, 3002, 3004, 3008, 3201, 3202, 3204, 3208, 3301, 3302, 3304)
        },
    },
)

OUTPUTS: Registry[Output] = Registry(
    "pi_neuron.outputs",
    {
        "digital": "outputs.digital:DigitalOutput",
        "relay": "outputs.digital:RelayOutput",
        "pwm": "outputs.pwm:PwmOutput",
        "servo": "outputs.servo:ServoOutput",
        "motor": "outputs.motor:MotorOutput",
        "slow_pwm": "outputs.slow_pwm:SlowPwmOutput",
        "value": "outputs.value:ValueOutput",
    },
)
