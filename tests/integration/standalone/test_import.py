"""An import from the standalone lab."""

from lab.sim.knobs import Knobs
from support import importing
from support.clouds import FLAVOR


def test_what_was_made_by_hand_is_adopted_with_no_reboot(scratch_lab, tmp_path):
    lab, network = scratch_lab, importing.cloud_by_hand(scratch_lab)
    cluster = {"name": "demo", "platform": "standalone"}
    with Knobs(lab.dir).using(speed=4):
        for manifest in importing.standalone_by_hand(FLAVOR["name"], network):
            lab.management.create(manifest)
        assert importing.is_imported_and_adopted(lab, cluster, "worker-cnf", network, tmp_path)
