"""Faults and delays that a test sets while the simulators run. They live in a file, so no API server sees a write."""

import contextlib
import json
from pathlib import Path

FOREVER = 1e9


class Knobs:
    """What is set before a request is sent holds by the time that a simulator acts on that request."""

    def __init__(self, lab_dir):
        self.path = Path(lab_dir) / "sim-knobs.json"

    def read(self):
        try:
            return json.loads(self.path.read_text())
        except FileNotFoundError:
            return {}

    def write(self, knobs):
        draft = self.path.with_suffix(".new")
        draft.write_text(json.dumps(knobs))
        draft.replace(self.path)

    def set(self, **knobs):
        """None takes a knob away."""
        self.write({name: value for name, value in {**self.read(), **knobs}.items() if value is not None})

    def clear(self):
        self.write({})

    @contextlib.contextmanager
    def using(self, **knobs):
        before = self.read()
        self.set(**knobs)
        try:
            yield
        finally:
            self.set(**{name: before.get(name) for name in knobs})


class MemoryKnobs(Knobs):
    def __init__(self, engine):
        self._engine = engine

    def read(self):
        return self._engine.knobs

    def write(self, knobs):
        self._engine.set_knobs(knobs)
