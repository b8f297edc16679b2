import pytest

from pi_neuron.devices.board.lgpio_pins import open_factory


@pytest.fixture
def factory(chips, fake_library, tmp_path):
    chips({0: "pinctrl-bcm2711"})
    with open_factory(tmp_path) as factory:
        yield factory
