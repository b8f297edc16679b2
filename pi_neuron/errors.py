"""Every error that a user can cause or mend.

PiNeuronError
    InvalidError        a model, config, table or request is wrong
        TooLargeError   ... because it is past a stated limit
    NotFoundError       no such version, input or output
    ConflictError       right in itself, but not in the present state
    StaleError          If-Match names a model that no longer runs
    UnavailableError    the hardware, the loop or the daemon cannot be reached
    StorageError        the state folder is damaged or cannot be written
"""

import difflib
import reprlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class PiNeuronError(Exception):
    """Says where the trouble is, what was found there, and what would be right."""

    def __init__(self, where: str, found: str, expected: str) -> None:
        super().__init__(where, found, expected)
        self.where = where
        self.found = found
        self.expected = expected

    def __str__(self) -> str:
        return f"{self.where}: {self.found}; {self.expected}"

    def within(self, place: object) -> "PiNeuronError":
        """The same error, located inside a file or a larger document."""
        return type(self)(f"{place}: {self.where}", self.found, self.expected)


class InvalidError(PiNeuronError, ValueError):
    pass


class TooLargeError(InvalidError):
    pass


class NotFoundError(PiNeuronError):
    pass


class ConflictError(PiNeuronError):
    pass


class StaleError(PiNeuronError):
    pass


class UnavailableError(PiNeuronError):
    pass


class StorageError(PiNeuronError):
    pass


def shown(value: object) -> str:
    """A user's value as it appears in a message: quoted, escaped and short."""
    printer = reprlib.Repr()
    printer.maxstring = printer.maxother = 70
    printer.maxlevel = 2
    return printer.repr(value)


def suggest(word: str, choices: Iterable[str]) -> str:
    """What would be right in place of an unknown word: the nearest spelling, or else the choices."""
    known = list(choices)
    by_lower_case = {choice.lower(): choice for choice in known}
    if nearest := difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[nearest[0]]!r}?"
    if not known:
        return "there are none"
    return f"use one of {', '.join(known[:30])}{', ...' if len(known) > 30 else ''}"


def require_known(where: str, name: str, kind: str, known: Collection[str]) -> None:
    if name not in known:
        raise InvalidError(where, f"the config has no {kind} {shown(name)}", suggest(name, known))


@contextmanager
def located(where: str) -> Iterator[None]:
    """Replace the `where` of any `InvalidError` that the block raises."""
    try:
        yield
    except InvalidError as error:
        raise type(error)(where, error.found, error.expected) from None
