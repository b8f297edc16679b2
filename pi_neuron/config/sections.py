"""The tables of a config other than inputs and outputs."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pi_neuron.devices.header import Pin
from pi_neuron.errors import InvalidError
from pi_neuron.validation import Duration, PositiveDuration, Strict


def _to_path(text: object) -> Path:
    if not isinstance(text, str) or not text or "\0" in text:
        raise ValueError("it should be a file name in quotes")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises for an unknown user)


FileName = Annotated[Path, BeforeValidator(_to_path)]


def one_table(advice: str) -> BeforeValidator:
    """Refuse anything but a table, without quoting what was found, since that may be a secret."""

    def check(table: object) -> object:
        if not isinstance(table, dict):
            raise InvalidError("", "it is not a table", advice)
        return table

    return BeforeValidator(check)


class LoopSection(Strict):
    rate: float = Field(50.0, ge=0.01, le=10_000)
    watchdog: PositiveDuration = 1.0
    start: Literal["running", "stopped"] = "running"
    heartbeat: Pin | None = None

    @model_validator(mode="after")
    def _watchdog_allows_for_jitter(self) -> Self:
        if self.watchdog < 0.05:
            raise InvalidError("watchdog", "it is so short that Linux's own pauses would trip it", "use 50ms or more")
        return self


class Interlock(Strict):
    outputs: list[str] = Field(min_length=2)
    wait: Duration = 1.0


class HistorySection(Strict):
    record: bool = False
    batch: PositiveDuration = 60.0
    max_megabytes: float = Field(200.0, ge=0.01, le=100_000)


class ApiSection(Strict):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8080, ge=0, le=65535)
    read_only_token: bool = False
    tls_cert: FileName | None = None
    tls_key: FileName | None = None

    @model_validator(mode="after")
    def _tls_is_whole(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise InvalidError("tls_key" if self.tls_cert else "tls_cert", "missing", "TLS needs both files")
        return self
