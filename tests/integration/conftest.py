import pytest
from lab.handle import open_lab
from support.tenants import emptied_afterwards


@pytest.fixture(scope="session")
def lab():
    """The running lab that $LAB_DIR names, or else one for this session. See tests/lab/README.md."""
    with open_lab() as running:
        yield running


@pytest.fixture
def scratch_lab(lab):
    """The lab, reset after the test."""
    yield lab
    lab.reset()


@pytest.fixture
def tenants_lab(lab):
    """The lab, for a test that makes only projects."""
    with emptied_afterwards(lab.guest):
        yield lab


@pytest.fixture
def restored_lab(lab, request):
    """The lab, for a test that ends by proving that it is as it was. Only a failure is followed by a reset."""
    failures = request.session.testsfailed
    yield lab
    if request.session.testsfailed > failures:
        lab.reset()
