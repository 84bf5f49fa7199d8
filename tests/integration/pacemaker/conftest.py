import os

import pytest
from support import cibs, pacemaker_tools


@pytest.fixture(scope="session")
def tools_folder():
    return pacemaker_tools.require()


@pytest.fixture(autouse=True)
def tools_on_path(tools_folder, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools_folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def saved(tmp_path):
    """Saves a CIB; with `running`, after the scheduler has started its resources."""

    def save(text, running=False):
        path = tmp_path / "cib.xml"
        path.write_text(text)
        return cibs.start_resources(path) if running else path

    return save
