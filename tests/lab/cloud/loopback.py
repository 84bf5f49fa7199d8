"""Keeps an OpenStack process on loopback. Call confine() before importing any service."""

import sys

_ALLOWED = ("127.0.0.1", "::1", "localhost")


def _audit(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host not in _ALLOWED:
        print(f"lab: refused {event} for {host!r}", file=sys.stderr, flush=True)
        raise OSError(f"{host!r} is not loopback")


def confine():
    sys.addaudithook(_audit)
    from oslo_utils import netutils

    # To learn their own address, Nova and Neutron would connect a UDP socket to an outside one.
    netutils.get_my_ipv4 = lambda: "127.0.0.1"
    netutils.get_my_ipv6 = lambda: "::1"
