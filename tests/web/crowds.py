"""Many badly behaved clients of a test's own daemon."""

import resource
import selectors
import socket
import threading
from contextlib import contextmanager, suppress

from tests.daemons import lacking


def request(daemon, line, *headers, token=True):
    lines = [f"{line} HTTP/1.1", "Host: test", *headers, *[f"Authorization: Bearer {daemon.token}"] * token]
    return "\r\n".join([*lines, "", ""]).encode()


def connect(daemon, sends=b"", tls=None):
    """A client with a small window, so that the kernel reads little on its behalf."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(20)
    client.connect((daemon.http.base_url.host, daemon.http.base_url.port))
    if tls:
        client = tls.wrap_socket(client, server_hostname=daemon.http.base_url.host)
    client.sendall(sends)
    return client


def has_answer(client):
    with selectors.PollSelector() as selector:
        selector.register(client, selectors.EVENT_READ)
        return bool(selector.select(0))


def is_dropped(client):
    """Whether the daemon has closed its end, found without reading."""
    established = 1
    return client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] != established


@contextmanager
def crowd(daemon, count, sends=b"", tls=None, reconnect=False):
    """Clients that send this and never read. With `reconnect`, each comes back as soon as it is dropped."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < count + 200:
        lacking(f"a limit of {count + 200} open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 200), hard))
    clients, over = [connect(daemon, sends, tls) for _ in range(count)], threading.Event()

    def come_back():
        while reconnect and not over.wait(0.02):
            for index, client in enumerate(clients):
                if is_dropped(client) and not over.is_set():
                    with suppress(OSError):
                        clients[index] = connect(daemon, sends, tls)
                        client.close()

    thread = threading.Thread(target=come_back)
    thread.start()
    try:
        yield clients
    finally:
        over.set()
        thread.join()
        for client in clients:
            client.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
