"""What it takes to reach the broker: the client library, the password and the certificates to trust."""

import importlib
import ssl

from pi_neuron import files
from pi_neuron.config.mqtt import LONGEST_LOGIN, MqttSection
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, UnavailableError


def check_access(config: Config, options: MqttSection) -> None:
    """Check the library and the files. It does not connect, since control must start even if the broker is down."""
    try:
        importlib.import_module("paho.mqtt.enums")  # new in version 2
    except ImportError:
        advice = "run `pip install 'paho-mqtt>=2.1'` (the extra pi-neuron[mqtt]), or remove the [mqtt] table"
        raise UnavailableError("mqtt", "it needs version 2 of the paho-mqtt package", advice) from None
    password(config, options)
    tls_context(config, options)


def password(config: Config, options: MqttSection) -> str | None:
    if options.password_file is None:
        return options.password.get_secret_value() if options.password else None
    path = config.locate(options.password_file)
    try:
        lines = files.decode(files.read_bytes(path, LONGEST_LOGIN), str(path)).rstrip("\r\n").splitlines()
    except InvalidError as error:
        raise error.within("mqtt.password_file") from None
    if len(lines) != 1:
        raise InvalidError(f"mqtt.password_file: {path}", f"it has {len(lines)} lines", "write the password alone")
    return lines[0]


def tls_context(config: Config, options: MqttSection) -> ssl.SSLContext | None:
    """Return a context that verifies the certificate and the host's name, or None without TLS."""
    if not options.uses_tls:
        return None
    authority = config.locate(options.ca_file) if options.ca_file else None
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        found = f"cannot load {authority}: {error.strerror}"
        raise InvalidError("mqtt.ca_file", found, "give the PEM certificate that signed the broker's") from None
