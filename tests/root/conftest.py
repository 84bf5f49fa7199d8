import pytest
from support.kubelet.launcher import running_node


@pytest.fixture(scope="session")
def kubelet():
    with running_node() as node:
        yield node
