"""Loading a model from any kind of file that can be imported."""

import importlib
import os
from pathlib import Path

from pi_neuron.errors import InvalidError
from pi_neuron.formats.model.json_text import parse_json
from pi_neuron.formats.model.kind import FileKind, read_model_file
from pi_neuron.formats.model.model_json import loads
from pi_neuron.formats.model.naming import Names, renamed
from pi_neuron.formats.model.nielsen import from_nielsen
from pi_neuron.network.model import Network


def load_any(path: str | os.PathLike[str], inputs: Names = None, outputs: Names = None, keep: Names = None) -> Network:
    """Read a model file, an ONNX file or Nielsen's JSON. The names go to its columns, in order.

    `keep` chooses among an ONNX file's outputs, by the names that they have in the file.
    """
    return to_network(Path(path), *read_model_file(Path(path)), inputs, outputs, keep)


def to_network(
    path: Path, kind: FileKind, content: bytes, inputs: Names, outputs: Names, keep: Names = None
) -> Network:
    """The network in `content`, which was read from `path`."""
    try:
        if kind == "onnx":
            network = _from_onnx(content, path.parent, inputs, outputs, keep)
        elif keep is not None:
            raise InvalidError("--keep", "this is not an ONNX file", "leave the option out")
        else:
            network = from_nielsen(parse_json(content)) if kind == "nielsen" else loads(content)
        return renamed(network, inputs, outputs)
    except InvalidError as error:
        raise error.within(path) from None


def _from_onnx(content: bytes, folder: Path, inputs: Names, outputs: Names, keep: Names) -> Network:
    try:
        importlib.import_module("onnx")
    except ImportError as error:
        raise InvalidError(
            "ONNX",
            f"reading it needs the onnx package ({error})",
            "run `pip install onnx` (the extra pi-neuron[onnx]), or convert the file on another computer",
        ) from None
    from pi_neuron.formats.onnx.convert import from_onnx

    return from_onnx(content, folder, len(inputs or ()), len(outputs or ()), keep)
