"""What becomes of kubelet settings on their way through the operators to a running kubelet.

MCO is openshift/machine-config-operator, release-4.19 to 4.23. The kubelet's files were read in its vendor folder.
"""

import re

from .formats import Invalid, cpus_in
from .objects import dig, merged
from .sysctl_allowlist import namespace_of

# kubernetes/kubelet config/v1beta1/types.go, by each field's type in JSON.
_NAMES = {
    bool: """
        cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
        serializeImagePulls serverTLSBootstrap singleProcessOOMKill
    """,
    int: """
        containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
        imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
        kubeAPIQPS maxOpenFiles maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages
        oomScoreAdj podPidsLimit podsPerCore port readOnlyPort registryBurst registryPullQPS
    """,
    float: "memoryThrottlingFactor",
    str: """
        address cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy containerLogMaxSize
        containerLogMonitorInterval containerRuntimeEndpoint contentType cpuCFSQuotaPeriod cpuManagerPolicy
        cpuManagerReconcilePeriod evictionPressureTransitionPeriod fileCheckFrequency hairpinMode healthzBindAddress
        httpCheckFrequency imageMaximumGCAge imageMinimumGCAge imagePullCredentialsVerificationPolicy
        imageServiceEndpoint kubeReservedCgroup kubeletCgroups memoryManagerPolicy memoryReservationPolicy
        nodeStatusReportFrequency nodeStatusUpdateFrequency podCIDR podLogsDir providerID reservedSystemCPUs
        resolvConf runtimeRequestTimeout showHiddenMetricsForVersion shutdownGracePeriod
        shutdownGracePeriodCriticalPods staticPodPath staticPodURL streamingConnectionIdleTimeout syncFrequency
        systemCgroups systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
        topologyManagerScope volumePluginDir volumeStatsAggPeriod
    """,
    list: """
        allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        registerWithTaints reservedMemory shutdownGracePeriodByPodPriority tlsCipherSuites tlsCurvePreferences
    """,
    dict: """
        authentication authorization cpuManagerPolicyOptions crashLoopBackOff evictionHard evictionMinimumReclaim
        evictionSoft evictionSoftGracePeriod featureGates kubeReserved logging memorySwap qosReserved
        staticPodURLHeader systemReserved topologyManagerPolicyOptions tracing userNamespaces
    """,
}
_FIELDS = {name.lower(): (name, kind) for kind, names in _NAMES.items() for name in names.split()}
# These are pointers in Go, and so can tell zero from "not set".
_POINTERS = """
    cgroupsPerQOS containerLogMaxFiles containerLogMaxWorkers containerLogMonitorInterval cpuCFSQuota
    cpuCFSQuotaPeriod enableControllerAttachDetach enableDebugFlagsHandler enableDebuggingHandlers
    enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery eventRecordQPS failCgroupV1
    failSwapOn healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit
    iptablesMasqueradeBit kubeAPIQPS localStorageCapacityIsolation makeIPTablesUtilChains maxParallelImagePulls
    mergeDefaultEvictionSettings nodeStatusMaxImages oomScoreAdj podPidsLimit registerNode registryPullQPS
    resolvConf seccompDefault serializeImagePulls singleProcessOOMKill
""".split()  # noqa: SIM905
# MCO templates/worker/01-worker-kubelet/_base/files/kubelet.yaml
_TEMPLATE = {
    "cgroupDriver": "systemd",
    "enableSystemLogQuery": True,
    "kubeAPIQPS": 50,
    "maxPods": 250,
    "podPidsLimit": 4096,
    "protectKernelDefaults": True,
    "rotateCertificates": True,
    "serializeImagePulls": False,
    "serverTLSBootstrap": True,
}
# MCO templates/common/_base/files/kubelet-auto-sizing.yaml
_SIZING = {"cpu": "500m", "ephemeral-storage": "1Gi", "memory": "1Gi"}
# What configz shows of a kubelet that was given none of these.
_KUBELET_DEFAULTS = {
    "cgroupsPerQOS": True,
    "cpuManagerPolicy": "none",
    "cpuManagerReconcilePeriod": "10s",
    "memoryManagerPolicy": "None",
    "topologyManagerPolicy": "none",
    "topologyManagerScope": "container",
    "cpuCFSQuota": True,
    "cpuCFSQuotaPeriod": "100ms",
    "evictionHard": {
        "imagefs.available": "15%",
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
    },
}
GO_TRUE = ("1", "t", "T", "true", "True", "TRUE")
_CPU_OPTIONS = "full-pcpus-only|distribute-cpus-across-numa|strict-cpu-reservation|prefer-align-cpus-by-uncorecache"


def decoded(settings):
    """Go's encoding/json into a KubeletConfiguration: any letter case matches, and an unknown key is dropped."""
    result = {}
    for key, value in settings.items():
        name, kind = _FIELDS.get(key.lower(), (None, None))
        if name and value is not None:
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise Invalid(f"json: cannot unmarshal {value!r} into Go struct field KubeletConfiguration.{name}")
            result[name] = value
    return result


def encoded(settings):
    """The other way, where omitempty leaves a zero out."""
    return {name: value for name, value in settings.items() if name in _POINTERS or not _is_zero(value)}


def _is_zero(value):
    return not value or value == "0s"


def validate(given, release):
    """MCO pkg/controller/kubelet-config/helpers.go, validateUserKubeletConfig."""
    settings = decoded(given)
    always = ("cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath")
    refused = [name for name in always if settings.get(name)]
    if release >= (4, 21):
        refused += ["failSwapOn"] * ("failSwapOn" in settings)
        refused += ["swapBehavior"] * bool(dig(settings, "memorySwap", "swapBehavior"))
    if refused:
        raise Invalid(f"KubeletConfiguration: {refused[0]} is not allowed to be set")


def on_node(given, release):
    """What the kubelet starts with. MCO pkg/controller/kubelet-config/helpers.go, generateKubeletIgnFiles."""
    settings = decoded(given)
    # mergo does not let a zero replace the template's value. MCO works around that for one field.
    kept = {name: value for name, value in encoded(settings).items() if value or name not in _TEMPLATE}
    if given.get("protectKernelDefaults") is False:
        kept["protectKernelDefaults"] = False
    config = {**_KUBELET_DEFAULTS, **merged(_TEMPLATE, kept)}
    # The unit's flags win (MCO templates/worker/01-worker-kubelet/_base/units/kubelet.service.yaml). Up to 4.22 one of
    # them replaces all of systemReserved. From 4.23 a drop-in is merged into it.
    reserved = {**_SIZING, **config.get("systemReserved", {})}
    config["systemReserved"] = reserved if release >= (4, 23) else {name: reserved[name] for name in _SIZING}
    return {**config, "containerRuntimeEndpoint": "/var/run/crio/crio.sock"}


def running(config):
    """What configz shows. kubernetes/kubernetes cmd/kubelet/app/server.go, run, edits the maps that it shares."""
    count = len(cpus_in(str(config.get("reservedSystemCPUs", ""))))
    if not count:
        return config
    without_cpu = {"kubeReserved": {"cpu": None}} if "kubeReserved" in config else {}
    return merged(config, {"systemReserved": {"cpu": str(count)}, **without_cpu})


def starts(config):
    """A part of what stops a kubelet, from kubernetes/kubernetes pkg/kubelet."""
    options, soft, grace = (
        config.get(name, {}) for name in ("cpuManagerPolicyOptions", "evictionSoft", "evictionSoftGracePeriod")
    )
    return (
        config["memoryManagerPolicy"] in ("None", "Static")  # cm/memorymanager/memory_manager.go
        and config["topologyManagerScope"] in ("container", "pod")  # apis/config/validation/validation.go
        and all(re.fullmatch(_CPU_OPTIONS, name) for name in options)  # cm/cpumanager/policy_options.go
        and soft.keys() <= grace.keys()  # eviction/helpers.go
        and all(map(namespace_of, config.get("allowedUnsafeSysctls", ())))  # sysctl/allowlist.go
    )
