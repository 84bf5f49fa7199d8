from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.kubelet_fields import TYPE_OF
from hypothesis import given
from hypothesis import strategies as st
from lab.sim import kubelet_config
from support.profiles import build, flavor

WORDS = st.sampled_from(["", "0", "0s", "5s", "1Gi", "-1", "5%", "x%", "true", "static", "Static", "pods", "net.*"])
NAMES = st.sampled_from(["cpu", "memory", "pid", "memory.available", "full-pcpus-only", "limits", "numaNode"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 200) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)
COMMON = ["systemReserved", "kubeReserved", "evictionHard", "reservedMemory", "cpuManagerPolicyOptions", "maxPods"]
SETTINGS = st.dictionaries(st.sampled_from(sorted(TYPE_OF)) | st.sampled_from(COMMON), VALUES, min_size=1, max_size=2)


@given(SETTINGS, st.booleans(), st.sampled_from(["best-effort", "single-numa-node"]))
def test_any_settings_are_refused_or_give_a_simulated_kubelet_that_starts(settings, kubelet_only, policy):
    options = {"kubelet_only": kubelet_only, "topology_policy": policy, "kubelet_config": settings}
    built = build(flavor(), reserved="0-1", release="4.21", **options)
    assert bool(built.tuning) != bool(built.errors)
    if built.tuning and kubelet_only:
        stored = built.spec["kubeletConfig"]
        kubelet_config.validate(stored, (4, 21))
        assert kubelet_config.starts(kubelet_config.on_node(stored, (4, 21)))
