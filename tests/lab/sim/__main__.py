"""python -m lab.sim LAB_DIR: runs the simulators against the lab's API servers until it is signalled."""

import contextlib
import gc
import json
import logging
import os
import signal
import sys
import time
from pathlib import Path

from .cloud import cloud_for
from .cluster import Cluster
from .engine import Engine, discover
from .knobs import Knobs
from .remote import RemoteStore
from .standalone.cluster import StandaloneCluster
from .standalone.nova import provider_for

_FILE_POLL_SECONDS = 0.2
_BATCH_SECONDS = 0.02


class Simulation:
    def __init__(self, lab_dir):
        self.lab_dir = lab_dir
        self.engine = Engine(time.time)
        self.engine.refresh_knobs = self.refresh_knobs
        self.knobs = Knobs(lab_dir)
        self.management = self.cloud = None
        self.clusters = {}
        self._stamps = {}

    def _is_new(self, path):
        stat = path.stat() if path.exists() else None
        stamp = stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size)
        known, self._stamps[path] = self._stamps.get(path), stamp
        return known != stamp

    def _store(self, entry):
        return RemoteStore(self.engine, entry["server"], entry["token"], entry["ca_file"])

    def refresh_knobs(self):
        if self._is_new(self.knobs.path):
            self.engine.set_knobs(self.knobs.read())

    def refresh_guests(self):
        path = self.lab_dir / "lab.json"
        if not self._is_new(path):
            return
        try:
            lab = json.loads(path.read_text())
        except (OSError, ValueError):  # being written; the rest of the write changes the stamp
            return
        for key in [key for key, cluster in self.clusters.items() if cluster.settings != lab["guests"].get(key)]:
            self.clusters[key].retired = True
            self.remove(key)
        for key, entry in lab["guests"].items():
            if key not in self.clusters:
                logging.info("simulating %s", key)
                self.clusters[key] = self._cluster(lab, key, entry)
                for controller in discover(lab["platform"]):
                    self.engine.add(controller(self.clusters[key]))

    def _cluster(self, lab, key, entry):
        store = self._store(entry)
        if lab["platform"] == "standalone":
            return StandaloneCluster(self.engine, key, store, provider_for(self.engine, lab), self.lab_dir, entry)
        self.management = self.management or self._store(lab["management"])
        self.cloud = self.cloud or cloud_for(self.engine, lab)
        return Cluster(self.engine, key, self.management, store, self.cloud, self.lab_dir, entry)

    def remove(self, key):
        cluster = self.clusters.pop(key)
        cluster.guest.closed = True
        for controller in [each for each in self.engine.controllers if each.cluster is cluster]:
            self.engine.controllers.remove(controller)
            with controller.isolated():
                controller.stop()

    def run(self):
        try:
            while True:
                self.engine.woken.clear()
                self.refresh_guests()
                self.refresh_knobs()
                pause = self.engine.run_once() - time.time()
                self.engine.woken.wait(max(0, min(pause, _FILE_POLL_SECONDS)))
                time.sleep(_BATCH_SECONDS)
        finally:
            for key in list(self.clusters):
                self.remove(key)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    with contextlib.suppress(SystemExit):
        Simulation(Path(sys.argv[1])).run()
    os._exit(0)  # without waiting for the calls to Nova that are queued
