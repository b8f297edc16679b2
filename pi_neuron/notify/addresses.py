"""Where alerts go: the addresses of the config, or of the file that it names."""

from importlib.util import find_spec

from pydantic import SecretStr

from pi_neuron import files
from pi_neuron.config.notify import parse_addresses
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, UnavailableError, located
from pi_neuron.notify.delivery import Letter, deliver

MAX_BYTES = 100_000


def read_addresses(config: Config) -> list[SecretStr]:
    """Return the addresses, and make sure that Apprise is there, without importing it."""
    if config.notify is None:
        raise InvalidError("notify", "the config has no such table", "add [notify], with urls or urls_file")
    if find_spec("apprise") is None:
        advice = "run `pip install apprise` (the extra pi-neuron[notify]), or remove the [notify] table"
        raise UnavailableError("notify", "it needs the apprise package", advice)
    if config.notify.urls_file is None:
        return config.notify.urls or []
    path = config.locate(config.notify.urls_file)
    with located(f"notify.urls_file: {path}"):
        lines = map(str.strip, files.decode(files.read_bytes(path, MAX_BYTES), str(path)).splitlines())
        return parse_addresses([line for line in lines if line and not line.startswith("#")])


def check_addresses(config: Config) -> None:
    """Refuse an address that Apprise cannot use. Sends nothing."""
    letters = {number: Letter(address) for number, address in enumerate(read_addresses(config), 1)}
    for number, failure in sorted(deliver(letters)):
        if failure:
            raise InvalidError(f"notify: address {number}", failure, "correct it, and try it with `pi-neuron notify`")
