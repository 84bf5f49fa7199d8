import pytest


@pytest.fixture(scope="module")
def guest(lab):
    """The guest's client. A file's tests share the admission policies, and each has namespaces of its own."""
    yield lab.guest
    lab.reset()
