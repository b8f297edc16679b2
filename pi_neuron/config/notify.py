"""The [notify] table. Its addresses hold secrets, so no error here quotes one."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SecretStr, model_validator

from pi_neuron.config.sections import FileName, one_table
from pi_neuron.errors import InvalidError
from pi_neuron.validation import Strict

MOST_ADDRESSES = 16
LONGEST_ADDRESS = 4096


def parse_addresses(given: object) -> list[SecretStr]:
    """Take one address or a list of them."""
    listed: list[Any] = given if isinstance(given, list) else [given]
    if not 0 < len(listed) <= MOST_ADDRESSES:
        raise InvalidError("", f"it has {len(listed)} addresses", f"give 1 to {MOST_ADDRESSES}")
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str) or len(text) > LONGEST_ADDRESS or not re.fullmatch(r"\w+://.*", text.strip()):
            raise InvalidError("", f"address {number} is not a URL", "write it as in ntfys://HOST/TOPIC")
        if re.search(r"[\s,]\w+://", text.strip()):
            raise InvalidError("", f"address {number} holds several URLs", "give each an entry or a line of its own")
    return [SecretStr(text.strip()) for text in listed]


class NotifySection(Strict):
    urls: Annotated[list[SecretStr], BeforeValidator(parse_addresses)] | None = None
    urls_file: FileName | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.urls and self.urls_file:
            raise InvalidError("urls_file", "there are urls too", "give one of the two")
        if not (self.urls or self.urls_file):
            raise InvalidError("urls", "missing", "give urls or urls_file")
        if ":/" in str(self.urls_file):  # a path drops the second slash
            raise InvalidError("urls_file", "it is an address", "name a file, or use urls")
        return self


NotifyTable = Annotated[NotifySection, one_table("write [notify] once, with urls or urls_file below it")]
