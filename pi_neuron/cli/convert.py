"""`pi-neuron convert`."""

from argparse import Namespace

from pi_neuron.errors import InvalidError
from pi_neuron.formats.any_model import load_any
from pi_neuron.formats.model.model_json import save


def convert(arguments: Namespace) -> None:
    source, target = arguments.source, arguments.target
    network = load_any(source, arguments.inputs, arguments.outputs, arguments.keep)
    if target.suffix.lower() == ".onnx" or (target.exists() and target.samefile(source)):
        raise InvalidError(str(target), "the result would replace an original", "name a new file, such as model.json")
    save(network, target)
    print(f"Wrote {target}: a {network.shape} network ({network.digest[:12]})")
    print(f"  inputs, in order: {', '.join(network.input_names)}")
    print(f"  outputs, in order: {', '.join(network.output_names)}")
    if arguments.inputs is None or arguments.outputs is None:
        print("A model binds to the config by these names. To choose them, give --inputs and --outputs.")
