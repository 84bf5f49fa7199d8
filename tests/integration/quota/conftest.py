import pytest
from support.tenants import emptied_afterwards


@pytest.fixture(scope="module")
def guest(lab):
    """The guest's client. A file's tests share the admission policies, and each has namespaces of its own."""
    with emptied_afterwards(lab.guest) as client:
        yield client
