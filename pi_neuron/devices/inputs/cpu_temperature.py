"""The temperature of the Pi's own processor."""

from pydantic import Field

from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.driver import Reader
from pi_neuron.devices.sampled_input import SampledInput

PATH = "sys/class/thermal/thermal_zone0/temp"


class CpuTemperatureInput(SampledInput):
    unit: str | None = Field("°C", max_length=32)

    @property
    def part_range(self) -> tuple[float, float]:
        return -40.0, 125.0

    def reader(self, kernel: Kernel) -> Reader:
        return lambda: float(kernel.read(PATH)) / 1000

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        kernel.files = {} if value is None else {PATH: f"{value * 1000:.0f}"}
