import pytest
from lab import crds
from lab.installing import LabError


@pytest.fixture
def no_upstream(monkeypatch):
    monkeypatch.setattr(crds, "_upstream", lambda _name: None)


def test_the_labs_own_crds_stand_in_for_upstreams(no_upstream, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    assert crds.manifests("override") == [crds.own(*crds.SETS["override"])]


def test_ci_requires_each_of_upstreams_crds_and_not_only_their_folder(no_upstream, monkeypatch):
    monkeypatch.setenv("CI", "true")
    with pytest.raises(LabError, match=r"lacks hostedclusters\.[\w.]+, nodepools\.[\w.]+, and CI requires"):
        crds.manifests("management")
