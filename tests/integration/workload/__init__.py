"""A package, since pytest would otherwise keep the pool of conftest.py until the whole session ends."""
