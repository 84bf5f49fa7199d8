import pytest
from lab import cloud_state
from support.clouds import ByHand
from support.needs import missing
from support.running import fail, succeed


@pytest.fixture(scope="module")
def _by_hand(lab):
    return ByHand(lab) if "openstack" in lab.parts else missing("the lab's OpenStack")


@pytest.fixture(autouse=True)
def cloud(_by_hand):
    yield _by_hand
    cloud_state.restore(_by_hand.admin, _by_hand.start)


@pytest.fixture
def refused(lab):
    """The message of a run that must fail before any write."""

    def run(module, arguments, **how):
        mark = lab.requests.mark()
        result = fail(module, arguments, **how)
        assert lab.requests.writes_since(mark) == []
        return result["msg"]

    return run


@pytest.fixture
def quiet(lab):
    """The result of a run that must succeed and send no write."""

    def run(module, arguments, check=False):
        mark = lab.requests.mark()
        result = succeed(module, arguments, check=check, diff=True)
        assert lab.requests.writes_since(mark) == []
        assert check or not result["changed"]
        return result

    return run
