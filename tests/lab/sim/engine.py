"""Runs level-triggered controllers: each again when something that it read changes, or when a delay is over."""

import contextlib
import functools
import importlib
import logging
import math
import pkgutil
import threading
from collections import defaultdict

from .store import ApiError

_RETRY_SECONDS = 0.5
_PLATFORM_OF = {"hypershift": "hosted", **dict.fromkeys(("machine_api", "machine_config", "node_tuning"), "standalone")}


class Controller:
    delays = {}  # noqa: RUF012  step name: seconds in the lab
    in_memory = True  # False keeps it out of a World
    platform = None  # "hosted" or "standalone" keeps it to that one; its package may do so too

    def __init__(self, cluster):
        self.cluster, self.engine = cluster, cluster.engine
        self.management, self.guest = cluster.management, cluster.guest
        self.now, self.knob = self.engine.now, self.engine.knob
        self.wake_at = 0
        self._timers, self._asked, self._failed = {}, {}, False

    def start(self):
        """Called once, before the first reconcile."""

    def stop(self):
        """Called when the cluster or the lab goes away."""

    def reconcile(self):
        raise NotImplementedError

    def due(self, step, *key):
        """True once every pass has asked this for as long as the step takes. A pass that does not ask resets it."""
        timer = (step, key)
        started, drawn = self._asked[timer] = (
            self._asked.get(timer) or self._timers.get(timer) or (self.now(), self.engine.draw(step, self.delays[step]))
        )
        given = self.knob("delays", {}).get(step)
        seconds = drawn / self.knob("speed", 1) if given is None else given
        if self.now() >= started + seconds:
            return True
        self.wake_at = min(self.wake_at, started + seconds)
        return False

    @contextlib.contextmanager
    def isolated(self):
        """Keeps a refused write for one object from holding up the others; the controller runs again soon."""
        try:
            yield
        except Exception as error:
            if isinstance(error, ApiError) and (error.status in (404, 409) or not self.engine.strict):
                logging.info("%s: %s", type(self).__name__, error)
            elif self.engine.strict:
                raise
            else:
                logging.exception("%s failed", type(self).__name__)
            self._failed = True
            self.wake_at = min(self.wake_at, self.now() + _RETRY_SECONDS)

    def run(self):
        self.wake_at, self._asked, self._failed = math.inf, {}, False
        with self.isolated():
            self.reconcile()
        self._timers = {**self._timers, **self._asked} if self._failed else self._asked


@functools.cache
def discover(platform="hosted"):
    package = importlib.import_module(f"{__package__}.controllers")
    found = []
    for entry in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        members = vars(importlib.import_module(entry.name)).values()
        classes = [member for member in members if isinstance(member, type) and member.__module__ == entry.name]
        found += [cls for cls in classes if issubclass(cls, Controller) and cls.reconcile is not Controller.reconcile]
    return [
        cls for cls in found if (_PLATFORM_OF.get(cls.__module__.split(".")[3]) or cls.platform) in (None, platform)
    ]


class Engine:
    """`draw(step, default)` gives the length of one delay. `strict` lets a controller's bug through, for tests."""

    def __init__(self, now, draw=lambda _step, default: default, strict=False):
        self.now, self.draw, self.strict = now, draw, strict
        self.controllers = []
        self.knobs = {}
        self.refresh_knobs = lambda: None
        self.woken = threading.Event()
        self._readers = defaultdict(set)
        self._dirty = set()
        self._running = self._thread = None

    def add(self, controller):
        controller.start()
        self.controllers.append(controller)

    def knob(self, name, default=None):
        return self.knobs.get(name, default)

    def knob_for(self, name, *targets):
        """A knob that is a list of node or pool names gives True or None; a mapping gives the first target's value."""
        value = self.knobs.get(name) or ()
        for target in targets:
            if target in value:
                return value[target] if isinstance(value, dict) else True
        return None

    def set_knobs(self, knobs):
        self.knobs = knobs
        self._dirty.update(self.controllers)
        self.woken.set()

    def depend(self, topic):
        if self._running and self._thread == threading.get_ident():
            self._readers[topic].add(self._running)

    def notify(self, topic):
        """Safe from any thread."""
        readers = self._readers.get(topic)
        if readers:
            self._dirty.update(readers)
            if not self.woken.is_set():
                self.woken.set()

    def run_once(self):
        """One pass over the controllers that have cause to run. Returns the time at which the next has."""
        self._thread = threading.get_ident()
        for controller in self.controllers:
            if controller in self._dirty or controller.wake_at <= self.now():
                self.refresh_knobs()
                self._dirty.discard(controller)
                self._running = controller
                try:
                    controller.run()
                finally:
                    self._running = None
        return self.next_run()

    def next_run(self):
        return min((0 if each in self._dirty else each.wake_at for each in self.controllers), default=math.inf)
