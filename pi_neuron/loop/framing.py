"""Pickled messages between our own processes, over a socket that no other user can reach."""

import pickle
import socket
import struct

_LENGTH = struct.Struct("=I")
# A large model arrives in pieces, with ticks between them.
_PIECE = 64 * 1024


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body


class Receiver:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()

    def receive(self) -> list[object]:
        """Read once, and return the messages that are now whole. Raises OSError when the peer is gone."""
        piece = self._connection.recv(_PIECE)
        if not piece:
            raise ConnectionResetError
        buffer = self._buffer
        buffer += piece
        messages = []
        while len(buffer) >= _LENGTH.size and len(buffer) >= (end := _LENGTH.size + _LENGTH.unpack_from(buffer)[0]):
            messages.append(pickle.loads(memoryview(buffer)[_LENGTH.size : end]))
            del buffer[:end]
        return messages
