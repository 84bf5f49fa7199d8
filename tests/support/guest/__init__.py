"""A Debian guest in QEMU, as a node of the lab. See tests/node/README.md."""
