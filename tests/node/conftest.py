import pytest
from lab.handle import open_lab
from support.guest import node, site

_FIGURES = []


@pytest.fixture(scope="session")
def node_files(tmp_path_factory):
    return site.node_files(tmp_path_factory.mktemp("plan"))


@pytest.fixture(scope="session")
def deployed(node_files, tmp_path_factory):
    busybox = node.install()
    with open_lab("kube", "standalone") as lab, node.guest_of(lab, busybox) as guest:
        guest.boot(site.rendered(), node_files)
        played, _report = site.run("deploy", tmp_path_factory.mktemp("deploy"), cnf_allow_disruption=True)
        assert played.code == 0, played.output
        yield guest


@pytest.fixture
def booted(deployed, node_files):
    """The guest, on the site's kernel arguments. Its kubelet may have an earlier test's settings."""
    if deployed.kernel_args != site.rendered()["kernel_args"]:
        deployed.boot(site.rendered(), node_files)
    yield deployed
    deployed.remove_pods()


@pytest.fixture
def guest(booted):
    """The guest, tuned as the site says."""
    booted.set_kubelet(site.rendered())
    return booted


@pytest.fixture
def tell():
    """Prints a line at the end of the run."""
    return _FIGURES.append


def pytest_collection_modifyitems(items):
    """Whichever test comes first also builds the disk and boots the guest."""
    for item in (item for item in items if "deployed" in item.fixturenames):
        item.add_marker(pytest.mark.timeout(3600))


def pytest_terminal_summary(terminalreporter):
    for line in _FIGURES:
        terminalreporter.write_line(line)
