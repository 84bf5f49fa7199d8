"""The fields of a KubeletConfiguration up to Kubernetes 1.36, read as the operators' JSON decoder reads them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..._core.durations import duration_seconds
from ..._core.quantity import parse_quantity

SWITCH, WHOLE, NUMBER, TEXT = "true or false", "a whole number, without quotes", "a number", "text"
DURATION, TEXT_MAP = "a duration such as 30s", "a mapping with text values"
LIST, MAPPING = "a list", "a mapping"
_RESERVATIONS = "a list such as [{numaNode: 0, limits: {memory: 1100Mi}}]"
_NAMES = {
    SWITCH: """
        cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
        serializeImagePulls serverTLSBootstrap singleProcessOOMKill
    """,
    WHOLE: """
        containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
        imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
        kubeAPIQPS maxOpenFiles maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages
        oomScoreAdj podPidsLimit podsPerCore port readOnlyPort registryBurst registryPullQPS
    """,
    NUMBER: "memoryThrottlingFactor",
    TEXT: """
        address cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy containerLogMaxSize
        containerRuntimeEndpoint contentType cpuManagerPolicy hairpinMode healthzBindAddress
        imagePullCredentialsVerificationPolicy imageServiceEndpoint kubeReservedCgroup kubeletCgroups
        memoryManagerPolicy memoryReservationPolicy podCIDR podLogsDir providerID reservedSystemCPUs resolvConf
        showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups systemReservedCgroup tlsCertFile
        tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerScope volumePluginDir
    """,
    DURATION: """
        containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
        fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency
        nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
        streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod
    """,
    TEXT_MAP: """
        cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
        kubeReserved qosReserved systemReserved topologyManagerPolicyOptions
    """,
    LIST: """
        allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        registerWithTaints shutdownGracePeriodByPodPriority tlsCipherSuites tlsCurvePreferences
    """,
    MAPPING: """
        authentication authorization crashLoopBackOff featureGates logging memorySwap staticPodURLHeader tracing
        userNamespaces
    """,
    _RESERVATIONS: "reservedMemory",
}
TYPE_OF = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_BY_FOLDED = {name.lower(): name for name in TYPE_OF}
_GO_SWITCHES = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def field_named(key: str) -> str | None:
    """Go's decoder matches a key in any letter case, and drops one that it does not know."""
    return _BY_FOLDED.get(key.lower())


def has_its_type(field: str, value: Any) -> bool:
    return _TESTS[TYPE_OF[field]](value)


def decode(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The known fields by their proper names. One of the wrong type, on which the decoder fails, is left out."""
    named = ((field_named(str(key)), value) for key, value in settings.items())
    return {field: value for field, value in named if field and has_its_type(field, value)}


def parse_switch(text: object) -> bool | None:
    """As Go's strconv.ParseBool, which reads policy options and annotations. None for what it refuses."""
    return _GO_SWITCHES.get(str(text))


def _is_reservation(entry: Any) -> bool:
    try:
        return type(entry.get("numaNode", 0)) is int and all(parse_quantity(x) >= 0 for x in entry["limits"].values())
    except (AttributeError, KeyError, ValueError):
        return False


_TESTS: dict[str, Callable[[Any], bool]] = {
    SWITCH: lambda value: isinstance(value, bool),
    WHOLE: lambda value: isinstance(value, int) and not isinstance(value, bool),
    NUMBER: lambda value: isinstance(value, (int, float)) and not isinstance(value, bool),
    TEXT: lambda value: isinstance(value, str),
    DURATION: lambda value: isinstance(value, str) and duration_seconds(value) is not None,
    TEXT_MAP: lambda value: isinstance(value, Mapping) and all(isinstance(item, str) for item in value.values()),
    LIST: lambda value: isinstance(value, list),
    MAPPING: lambda value: isinstance(value, Mapping),
    _RESERVATIONS: lambda value: isinstance(value, list) and all(map(_is_reservation, value)),
}
