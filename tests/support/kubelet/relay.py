"""Carries connections across a network namespace's border, through Unix sockets."""

import contextlib
import socket
import threading


def listen_on(path):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen(64)
    return listener


def connect_to(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    return connection


def serve(listener, dial):
    """Joins each client to what `dial(client)` returns, until the listener is shut down."""

    def accept():
        with contextlib.suppress(OSError):
            while True:
                _in_background(_join, listener.accept()[0], dial)

    _in_background(accept)


def _in_background(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _join(client, dial):
    with client, contextlib.suppress(OSError), dial(client) as server:
        back = _in_background(_pump, server, client)
        _pump(client, server)
        back.join()


def _pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
