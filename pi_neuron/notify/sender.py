"""The program that calls Apprise: it reads the messages as one line of JSON, and writes a line for each result.

Apprise and its libraries log addresses and put them in exceptions. Addresses hold secrets, so all that is discarded.
"""

import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import apprise

# Apprise gives most services 4 s to connect and 4 s to answer. This also covers one that answers without end.
PATIENCE = 60
LEAST_ROOM = 60


def main() -> None:
    signal.alarm(PATIENCE)
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as results:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a plugin may print
        letters = json.loads(sys.stdin.readline())
        threading.Thread(target=_end_with_parent, daemon=True).start()
        # One after the other, since the first loads Apprise's plugins.
        services = {number: _service(letter.pop("address")) for number, letter in letters.items()}
        with ThreadPoolExecutor(len(letters)) as pool:
            sending = {pool.submit(_send, services[number], **letter): number for number, letter in letters.items()}
            for done in as_completed(sending):
                failure = "Apprise failed on it" if done.exception() else done.result()
                print(json.dumps([int(sending[done]), failure]), file=results, flush=True)


def _service(address: str) -> apprise.Apprise:
    """Return an Apprise object for the address. It is empty if the address cannot be used."""
    service = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False, interpret_emojis=False))
    try:
        service.add([address])
    except Exception:  # each plugin parses its own addresses, and may raise anything
        service.clear()
    return service


def _send(service: apprise.Apprise, title: str, body: str | None, kind: str) -> str | None:
    """Return why it failed, or None."""
    if not service:
        return "Apprise does not accept it as the address of a service"
    if body is None:
        return None
    body = _shortened(body, service[0].body_maxlen - len(title) - 2)  # a service without titles gets it in the body
    # Told that the body is plain text, Apprise escapes it for a service that takes markup.
    if service.notify(body, title, apprise.NotifyType(kind), apprise.NotifyFormat.TEXT):
        return None
    return "the service could not be reached, or refused the message"


def _shortened(body: str, room: int) -> str:
    """Leave out the oldest lines, since a service may refuse a message that is too long."""
    while len(body) > room and "\n" in body:
        body = body.partition("\n")[2]
    return body[: max(room, LEAST_ROOM)]


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
