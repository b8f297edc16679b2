"""A notification service on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.daemons import wait_until

SECRET = "s3cr3t"


class Inbox:
    def __init__(self):
        self.messages, self.refused, self.status = [], 0, 200
        self.answers = threading.Event()
        self.answers.set()
        inbox = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), inbox.status
                if status == 200:
                    inbox.messages.append(message)
                else:
                    inbox.refused += 1
                inbox.answers.wait()
                with suppress(OSError):
                    self.send_response(status)
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()
        self.url = f"json://me:{SECRET}@127.0.0.1:{self._server.server_port}/{SECRET}"

    @property
    def text(self):
        return "\n".join(message["message"] for message in self.messages)

    def hears(self, words):
        """Wait for the message with these words."""
        return wait_until(lambda: next((each for each in self.messages if words in each["message"]), None), 40)

    def close(self):
        self.answers.set()
        self._server.shutdown()
        self._server.server_close()


def table(*urls):
    return f"\n[notify]\nurls = {json.dumps(urls)}\n"
