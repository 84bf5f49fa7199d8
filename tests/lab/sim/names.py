"""Upstream's labels, annotations and fixed names."""

HYPERSHIFT = "hypershift.openshift.io/"
POOL = HYPERSHIFT + "nodePool"
CURRENT_CONFIG = HYPERSHIFT + "nodePoolCurrentConfig"
CURRENT_CONFIG_VERSION = HYPERSHIFT + "nodePoolCurrentConfigVersion"
MACHINE_TEMPLATE = HYPERSHIFT + "nodePoolPlatformMachineTemplate"
LABELS_SYNCED = HYPERSHIFT + "labelsSynced"

PROFILE_MIRROR = HYPERSHIFT + "performanceprofile-config"
PROFILE_NAME = HYPERSHIFT + "performanceProfileName"
PROFILE_STATUS = HYPERSHIFT + "nto-generated-performance-profile-status"
TUNED_CONFIG = HYPERSHIFT + "tuned-config"
GENERATED_CONFIG = HYPERSHIFT + "nto-generated-machine-config"
KUBELET_CONFIG = HYPERSHIFT + "kubeletconfig-config"
MIRRORED_CONFIG = HYPERSHIFT + "mirrored-config"
TUNED_POOL = HYPERSHIFT + "nodePoolName"

MCO = "machineconfiguration.openshift.io/"
TUNING_NAMESPACE = "openshift-cluster-node-tuning-operator"
TUNED_POD = {"openshift-app": "tuned"}
BOOT_CMDLINE = "tuned.openshift.io/bootcmdline"
BOOT_CMDLINE_DEPS = "tuned.openshift.io/bootcmdline-deps"

MAPI = "machine.openshift.io/"
MAPI_NAMESPACE = "openshift-machine-api"
NODE_ROLE = "node-role.kubernetes.io/"
