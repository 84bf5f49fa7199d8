import pytest
from lab.handle import open_lab
from support.guest import node, site
from support.sites import play


@pytest.fixture(scope="session")
def guest():
    busybox = node.install()
    with open_lab("kube", "standalone") as lab, node.guest_of(lab, busybox) as guest:
        yield guest
