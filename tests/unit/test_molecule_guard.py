import os
import subprocess
import sys
from pathlib import Path

from lab.layout import without_credentials
from support.needs import CHECKOUT


def test_molecule_runs_no_playbook_outside_the_labs_environment():
    """The scenario is the one that needs no server, so that this test can do no harm if it fails."""
    tools = Path(sys.executable).parent
    env = {name: value for name, value in without_credentials(os.environ).items() if not name.startswith("LAB_")}
    done = subprocess.run(
        [tools / "molecule", "test", "--scenario-name", "plan"],
        cwd=CHECKOUT,
        env={**env, "PATH": f"{tools}{os.pathsep}{env['PATH']}", "COLUMNS": "400"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0
    assert "Start Molecule in the environment of the lab" in done.stdout + done.stderr
    assert "PLAY" not in done.stdout + done.stderr
