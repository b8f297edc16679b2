"""A JSON Patch (RFC 6902) applied to a model."""

from typing import Any

import jsonpatch
import jsonpointer
import orjson

from pi_neuron.errors import ConflictError, InvalidError, TooLargeError, shown
from pi_neuron.formats.model import model_json
from pi_neuron.formats.model.json_text import MAX_BYTES
from pi_neuron.network.model import Network

MAX_OPERATIONS = 10_000
EXAMPLE = '[{"op": "replace", "path": "/layers/0/weights/1/0", "value": 2.5}]'


def patched(network: Network, operations: object) -> Network:
    if not isinstance(operations, list) or not all(isinstance(operation, dict) for operation in operations):
        raise InvalidError("patch", f"found {shown(operations)}", f"send a list such as {EXAMPLE}")
    if len(operations) > MAX_OPERATIONS:
        raise TooLargeError("patch", f"{len(operations):,} operations", f"the limit is {MAX_OPERATIONS:,}")
    document: Any = {"checks": [], **model_json.to_document(network)}
    copied = 0
    for index, operation in enumerate(operations):
        where = f"patch[{index}]"
        try:
            if operation.get("op") == "copy":  # each copy could double the document
                copied += len(orjson.dumps(jsonpointer.resolve_pointer(document, operation["from"])))
            if copied <= MAX_BYTES:
                document = jsonpatch.apply_patch(document, [operation], in_place=True)
        except jsonpatch.JsonPatchTestFailed:
            raise ConflictError(
                where, f"the test of {shown(operation['path'])} failed", "read the model again"
            ) from None
        except Exception as error:  # the library lets TypeError, KeyError and others through
            cause = str(error) if len(str(error)) < 80 else "the model has no such place"
            advice = f"name a place in the model, as in {EXAMPLE}"
            raise InvalidError(where, f"cannot apply {shown(operation)}: {cause}", advice) from None
        if copied > MAX_BYTES:
            raise TooLargeError(where, "it copies too much", f"the limit is {MAX_BYTES:,} bytes")
    # Drop the checks unless the patch sets them, since they are results of the old weights.
    if isinstance(document, dict) and not any(map(_writes_checks, operations)):
        document.pop("checks", None)
    return model_json.from_document(document)


def _writes_checks(operation: dict[str, Any]) -> bool:
    return operation["op"] != "test" and operation["path"].split("/")[:2] in ([""], ["", "checks"])
