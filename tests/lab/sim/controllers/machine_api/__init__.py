"""The machine API of a standalone cluster."""
