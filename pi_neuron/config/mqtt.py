"""The [mqtt] table. Errors usually quote what they found; none here may quote a password."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from pi_neuron.config.sections import FileName, one_table
from pi_neuron.devices.inputs.requested import Topic
from pi_neuron.errors import InvalidError
from pi_neuron.validation import PositiveDuration, Strict

LONGEST_LOGIN = 4096


def _bare_host(host: object) -> str:
    if not isinstance(host, str) or not re.fullmatch(r"(?:[\w-]{1,63}\.?)++|(?:[0-9a-fA-F]*:){2,7}[\w.%]*", host):
        advice = 'write it as in host = "broker.local", and give port, tls and the login keys of their own'
        raise InvalidError("", "it is not a plain host name or address", advice)
    return host


def _secret(text: object) -> SecretStr:
    if not isinstance(text, str) or not 0 < len(text) <= LONGEST_LOGIN:
        raise InvalidError("", "it is not usable", f"write 1 to {LONGEST_LOGIN} characters, in quotes")
    return SecretStr(text)


class MqttSection(Strict):
    host: Annotated[str, BeforeValidator(_bare_host)] = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)
    username: str | None = Field(None, min_length=1, max_length=LONGEST_LOGIN)
    password: Annotated[SecretStr, BeforeValidator(_secret)] | None = None
    password_file: FileName | None = None
    tls: bool | None = None
    ca_file: FileName | None = None
    commands: list[str] = Field(default_factory=list)
    refresh: PositiveDuration = 10.0
    min_interval: PositiveDuration = 1.0
    discovery: bool = True
    discovery_prefix: Topic = "homeassistant"

    @property
    def uses_tls(self) -> bool:
        return self.tls if self.tls is not None else self.ca_file is not None or self.port == 8883

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.uses_tls else 1883)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.password and self.password_file:
            raise InvalidError("password_file", "there is a password too", "give one of the two")
        if (self.password or self.password_file) and not self.username:
            raise InvalidError("username", "missing", "a password needs one")
        if self.ca_file and not self.uses_tls:
            raise InvalidError("ca_file", "tls is false", "remove one of the two")
        return self


MqttTable = Annotated[MqttSection, one_table("write [mqtt] once, with its keys below it")]
