"""Telling one kind of model file from another, without importing numpy."""

from pathlib import Path
from typing import Literal

from pi_neuron.errors import InvalidError
from pi_neuron.files import read_bytes
from pi_neuron.formats.model.json_text import MAX_BYTES, parse_json

FileKind = Literal["pi-neuron", "nielsen", "onnx"]

_TORCH = "torch.onnx.export(model.eval(), (example,), 'model.onnx')"
_SKLEARN = "skl2onnx.to_onnx(model, example)"
_KERAS = "model.export('model.onnx', format='onnx')"
_ANY = f"{_TORCH}, {_SKLEARN} or {_KERAS}"
_EXPORT_BY_SUFFIX = {
    **dict.fromkeys([".pt", ".pth", ".pt2", ".ckpt", ".safetensors"], _TORCH),
    **dict.fromkeys([".pkl", ".pickle", ".joblib", ".skops"], _ANY),
    **dict.fromkeys([".h5", ".hdf5", ".keras", ".tflite"], _KERAS),
}
# Pickle, zip, HDF5, and the gzip and zlib that joblib may write.
_NATIVE_STARTS = (b"\x80", b"PK\x03\x04", b"\x89HDF", b"\x1f\x8b", b"\x78\x5e", b"\x78\x9c")
_ONNX_START = b"\x08"  # protobuf's tag for ir_version, the first field


def read_model_file(path: Path) -> tuple[FileKind, bytes]:
    """The kind and content of a file. A framework's own file is refused: loading one can run its code."""
    if export := _EXPORT_BY_SUFFIX.get(path.suffix.lower()):
        raise _native(path, export)
    content = read_bytes(path, MAX_BYTES)
    if content.startswith(_NATIVE_STARTS):
        raise _native(path, _ANY)
    if content.startswith(_ONNX_START) or (path.suffix.lower() == ".onnx" and not content.startswith(b"{")):
        return "onnx", content
    if b'"sizes"' in content:
        try:
            document = parse_json(content)
        except InvalidError as error:
            raise error.within(path) from None
        if isinstance(document, dict) and "sizes" in document and "layers" not in document:
            return "nielsen", content
    return "pi-neuron", content


def _native(path: Path, export: str) -> InvalidError:
    return InvalidError(
        str(path),
        "this is a pickle, an archive or a framework's own file, which is never loaded",
        f"export the model to ONNX with {export} (see docs/import.md)",
    )
