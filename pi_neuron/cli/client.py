"""Finding a daemon, and talking to it."""

import http.client
import json
import os
import ssl
from argparse import Namespace
from pathlib import Path
from typing import Any, Self
from urllib.parse import SplitResult, urlsplit

from pi_neuron.daemon.state_folder import SYSTEM_FOLDER, StateFolder, known_folders, named_folder
from pi_neuron.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    PiNeuronError,
    UnavailableError,
    shown,
)
from pi_neuron.service import tokens

DEFAULT_URL = "http://127.0.0.1:8080"
TIMEOUT = 60.0


class Client:
    """A client of the API. It uses `http.client`, so no proxy or redirect can carry the token elsewhere."""

    def __init__(self, url: str, token: str, trusted: Path | None = None, is_local: bool = False) -> None:
        self.url, self._token, self._trusted, self._is_local = url, token, trusted, is_local

    @classmethod
    def for_folder(cls, folder: StateFolder, token: str | None = None) -> Self:
        run = folder.read()
        if not folder.is_held():
            raise UnavailableError(str(folder.path), "no daemon that you may use runs there", _how_to_start())
        if token is None and run.token_in_environment:
            token = tokens.token_from_environment() or _no_token(run.url)
        token = token or tokens.read_token(folder.path / tokens.FILE_NAMES["write"])
        return cls(run.url, token, Path(run.certificate) if run.certificate else None, is_local=True)

    @classmethod
    def for_arguments(cls, arguments: Namespace) -> Self:
        url = arguments.url or os.environ.get("PI_NEURON_URL")
        token = tokens.read_token(arguments.token_file) if arguments.token_file else tokens.token_from_environment()
        named = named_folder(arguments.state_dir)
        if url is None:
            running = [named] if named else [folder for folder in known_folders() if folder.is_held()]
            if running or token is None:
                return cls.for_folder(the_only(running), token)
            url = DEFAULT_URL
        if _split(url).scheme == "https" or token is None:
            # A token from this machine goes only to the daemon that it belongs to, or where the user says.
            for folder in [named] if named else known_folders():
                if folder.is_held() and _same_address(folder.read().url, url):
                    return cls.for_folder(folder, token)
        if token is None and named:
            token = tokens.read_token(named.path / tokens.FILE_NAMES["write"])
        return cls(url, token or _no_token(url), arguments.ca_file)

    def json(self, method: str, path: str, body: bytes | None = None, if_match: str | None = None) -> Any:
        content = self.request(method, path, body, if_match)
        try:
            return json.loads(content)
        except ValueError:
            raise self._not_ours(200) from None

    def request(self, method: str, path: str, body: bytes | None = None, if_match: str | None = None) -> bytes:
        address = _split(self.url)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        if if_match:
            headers["If-Match"] = f'"{if_match}"'
        try:
            connection = self._connect(address)
            connection.request(method, address.path.rstrip("/") + path, body, headers)
            response = connection.getresponse()
            content = response.read()
            connection.close()
        except ssl.SSLCertVerificationError as error:
            raise UnavailableError(self.url, error.verify_message, "give its certificate with --ca-file") from None
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise UnavailableError(self.url, cause, "check that the daemon runs there") from None
        if response.status < 300:
            return content
        try:
            problem = json.loads(content)
            raise PiNeuronError(problem["where"], problem["found"], problem["expected"])
        except (ValueError, KeyError, TypeError):
            raise self._not_ours(response.status) from None

    def _connect(self, address: SplitResult) -> http.client.HTTPConnection:
        if address.scheme == "http":
            return http.client.HTTPConnection(address.netloc, timeout=TIMEOUT)
        try:
            context = ssl.create_default_context(cafile=self._trusted)
        except OSError as error:
            raise InvalidError(str(self._trusted), str(error.strerror), "name a PEM certificate") from None
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        # The local daemon's own certificate is pinned, and need not name the loopback address.
        context.check_hostname = not self._is_local
        return http.client.HTTPSConnection(address.netloc, timeout=TIMEOUT, context=context)

    def _not_ours(self, status: int) -> UnavailableError:
        return UnavailableError(self.url, f"the answer ({status}) is not pi-neuron's", "check the address and port")


def the_only(folders: list[StateFolder]) -> StateFolder:
    if not folders:
        raise NotFoundError("daemon", "none was found on this machine", _how_to_start())
    if len(folders) > 1:
        listed = ", ".join(f"{folder.path} ({folder.read().url})" for folder in folders)
        raise ConflictError("daemon", f"there are several: {listed}", "choose one with --state-dir")
    return folders[0]


def _how_to_start() -> str:
    if SYSTEM_FOLDER.exists() and not os.access(SYSTEM_FOLDER, os.R_OK):
        return "for the installed service, use sudo"
    return "start one with `pi-neuron run` or `pi-neuron demo`, or give --url"


def _no_token(url: str) -> str:
    raise InvalidError(url, "no token for it", f"set ${tokens.VARIABLE} or give --token-file")


def _split(url: str) -> SplitResult:
    try:
        address = urlsplit(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise InvalidError("--url", f"found {shown(url)}", f"write it like {DEFAULT_URL}")


def _same_address(first: str, second: str) -> bool:
    return _split(first)[:2] == _split(second.replace("localhost", "127.0.0.1", 1))[:2]
