"""Checks on a file that a command will write, made before its work, which may be long."""

import os
from collections.abc import Mapping
from pathlib import Path

from pi_neuron.errors import InvalidError, StorageError


def check_model_target(target: Path, sources: Mapping[Path, str]) -> None:
    """`sources` are the files that must not be overwritten, with what each is."""
    for source, what in sources.items():
        if target.exists() and source.exists() and target.samefile(source):
            raise InvalidError(str(target), f"this is {what}", "give -o another name, such as model.json")
    if target.suffix.lower() in (".csv", ".tsv", ".toml") or (target.exists() and not target.is_file()):
        raise InvalidError(str(target), "this is no name for a model", "give -o one such as model.json")
    require_writable_folder(target, "-o")


def require_writable_folder(target: Path, option: str) -> None:
    if not os.access(target.resolve().parent, os.W_OK):
        raise StorageError(str(target), "its folder is missing or read-only", f"choose another place with {option}")
