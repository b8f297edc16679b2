import subprocess
import sys

import pi_neuron
from pi_neuron import errors


def test_the_public_names_all_resolve():
    error_names = {name for name in vars(errors) if name.endswith("Error")}
    others = {"Activation", "Check", "Controller", "Layer", "Network", "Port", "__version__", "load", "save", "train"}
    assert set(pi_neuron.__all__) == error_names | others | {"TableOptions", "prove", "rule", "tune"}
    assert all(getattr(pi_neuron, name) for name in pi_neuron.__all__)
    assert not hasattr(pi_neuron, "lode")


def test_importing_the_package_is_light():
    program = "import sys, pi_neuron; print(sorted({'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
