import pytest
from lab.handle import open_lab


@pytest.fixture(scope="package")
def lab():
    with open_lab(platform="standalone") as running:
        yield running
