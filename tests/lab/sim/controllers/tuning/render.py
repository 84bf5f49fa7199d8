"""The objects that the operator renders from a PerformanceProfile.

Upstream is openshift/cluster-node-tuning-operator, release-4.19 to 4.23. Its Go files that are named here lie below
pkg/performanceprofile/controller/performanceprofile.
"""

import json

from ...formats import Invalid, b64, cached, cpu_list, cpus_in, documents, dump, page_kib, quantity
from ...kinds import RUNTIME_CLASS
from ...kubelet_config import GO_TRUE, decoded, encoded
from ...names import MCO, TUNING_NAMESPACE
from ...objects import annotations_of, dig, merged, name_of

_OWNER = "performance.openshift.io/weak-owner-reference-name"
_CRIO_ANNOTATIONS = ("cpu-load-balancing", "cpu-quota", "irq-load-balancing", "cpu-c-states", "cpu-freq-governor")
_VENDOR = (
    r"${f:lscpu_check:Vendor ID\:\s*GenuineIntel:intel:Vendor ID\:\s*AuthenticAMD:amd:Architecture\:\s*aarch64:arm}"
    r"-${f:lscpu_check:Architecture\:\s*x86_64:x86:Architecture\:\s*aarch64:aarch64}"
)
_DRA = "performance.openshift.io/dra-resource-management"
_MANAGERS_OFF = {
    "cpuManagerPolicy": "none",
    "cpuManagerPolicyOptions": None,
    "memoryManagerPolicy": "None",
    "topologyManagerPolicy": "none",
}
_MEMORY_DEFAULTS = {
    "kubeReserved": {"memory": "500Mi"},
    "systemReserved": {"memory": "500Mi"},
    "evictionHard": {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "imagefs.available": "15%",
        "nodefs.inodesFree": "5%",
    },
}


def ini(**sections):
    """A section or a key whose value is false or None is left out."""
    blocks = [
        f"[{name}]\n" + "".join(f"{key}={value}\n" for key, value in keys.items() if value or value == "")
        for name, keys in sections.items()
        if keys
    ]
    return "\n".join(blocks)


def _unit(name, description, **environment):
    script = "hugepages-allocation" if "NUMA" in name else name
    lines = "".join(f"Environment={key}={value}\n" for key, value in environment.items())
    service = f"{lines}Type=oneshot\nRemainAfterExit=true\nExecStart=/usr/local/bin/{script}.sh\n"
    contents = f"[Unit]\nDescription={description}\nBefore=kubelet.service\n\n[Service]\n{service}"
    return {"name": f"{name}.service", "enabled": True, "contents": contents}


class Rendered:
    def __init__(self, text, release, mixed_cpus_gate=False):
        self.profile = documents(text)[0]
        self.name, self.spec, self.release = name_of(self.profile), self.profile["spec"], release
        self.hints = {"realTime": True, **self.spec.get("workloadHints", {})}
        # hypershift/components/handler.go passes over the hint, without a word, while the feature gate is off.
        self.mixed = mixed_cpus_gate and self.hints.get("mixedCpus")
        self.pages = dig(self.spec, "hugepages", "pages", default=[])
        self.role = {MCO + "role": next(iter(self.spec["nodeSelector"]), "").rpartition("/")[2]}
        self.tuned_name = f"openshift-node-performance-{self.name}"
        self.paused = annotations_of(self.profile).get("performance.openshift.io/pause-reconcile") == "true"
        self.tuned = dump(self._tuned())
        self.machine_config = dump(self._machine_config())
        self.kubelet_config = dump(self._kubelet_config())
        # components/runtimeclass/runtimeclass.go
        self.runtime_class = RUNTIME_CLASS.new(
            f"performance-{self.name}",
            labels={_OWNER: self.name},
            handler="high-performance",
            scheduling={"nodeSelector": self.spec["nodeSelector"]},
        )

    def _object(self, api_version, kind, name, spec, **metadata):
        metadata = merged({"name": name, "labels": {_OWNER: self.name}}, metadata)
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}

    def _page_arguments(self):
        """components/tuned/tuned.go"""
        default = dig(self.spec, "hugepages", "defaultHugepagesSize")
        spread = [(page["size"], page.get("count", 0)) for page in self.pages if page.get("node") is None]
        small = [page for page in self.pages if page["size"] == "2M"]
        if default == "1G" and small and all(page.get("node") is not None for page in small):
            spread.append(("2M", 0))
        pairs = " ".join(f"hugepagesz={size} hugepages={count}" for size, count in spread)
        return default and f"+ default_hugepagesz={default}   {pairs}".rstrip()

    def _main_profile(self):
        """assets/performanceprofile/tuned/openshift-node-performance, at the top of the repository."""
        spec, realtime = self.spec, self.hints["realTime"]
        tickless = realtime or self.release >= (4, 23)
        domain = "" if spec["cpu"].get("balanceIsolated", True) else "domain,"
        irqs_balanced = not spec.get("globallyDisableIrqLoadBalancing")
        extra = " ".join(spec.get("additionalKernelArgs", ()))
        devices = "|".join(json.dumps(device, sort_keys=True) for device in dig(spec, "net", "devices", default=()))
        net = {"type": "net", "devices_udev_regex": devices or None}
        net["channels"] = f"combined {len(cpus_in(spec['cpu']['reserved']))}"
        frequencies = {
            f"/sys/devices/system/cpu/cpufreq/policy{cpu}/scaling_max_freq": dig(
                spec, "hardwareTuning", f"{name}CpuFreq"
            )
            for name in ("isolated", "reserved")
            for cpu in sorted(cpus_in(spec["cpu"][name]))
        }
        return ini(
            main={
                "summary": "A node tuned for deterministic performance",
                "include": f"openshift-node,cpu-partitioning;\n    openshift-node-performance-{_VENDOR}-{self.name}",
            },
            variables={
                "isolated_cores": cpu_list(cpus_in(spec["cpu"]["isolated"])),
                "not_isolated_cores_expanded": "${f:cpulist_invert:${isolated_cores_expanded}}",
            },
            cpu={"enabled": "false"} if self.hints.get("perPodPowerManagement") else {"governor": "performance"},
            service={"service.stalld": "start,enable" if realtime else "stop,disable"},
            vm={"transparent_hugepages": "never"},
            irqbalance=irqs_balanced and {"enabled": "false"},
            scheduler={"runtime": "0", "default_irq_smp_affinity": irqs_balanced and "ignore"},
            sysctl={
                "kernel.sched_rt_runtime_us": realtime and "-1",
                "kernel.timer_migration": "1",
                "vm.swappiness": "10",
            },
            net=dig(spec, "net", "userLevelNetworking") and net,
            sysfs="hardwareTuning" in spec and frequencies,
            bootloader={
                "cmdline_cpu_part": "+nohz=on rcu_nocbs=${isolated_cores} tuned.non_isolcpus=${not_isolated_cpumask}"
                " systemd.cpu_affinity=${not_isolated_cores_expanded}",
                "cmdline_cpu_part_nohzfull": tickless and "+nohz_full=${isolated_cores}",
                "cmdline_cpu_tuning": tickless and "+skew_tick=1",
                "cmdline_isolation": f"+isolcpus={domain}managed_irq,${{isolated_cores}}",
                "cmdline_realtime_nosoftlookup": realtime and "+nosoftlockup",
                "cmdline_realtime_common": realtime and "+rcutree.kthread_prio=11",
                "cmdline_hugepages": self._page_arguments(),
                "cmdline_additionalArg": f"+{extra}" if extra else None,
            },
        )

    def _vendor_profile(self, vendor, iommu, idle_states, usual_pstate):
        """The files of that name with -intel-x86 and -amd-x86."""
        realtime, high_power = self.hints["realTime"], self.hints.get("highPowerConsumption")
        pstate = "active" if "hardwareTuning" in self.spec else usual_pstate
        bootloader = {
            f"cmdline_iommu_{vendor}": iommu,
            f"cmdline_realtime_{vendor}": realtime and "tsc=reliable nmi_watchdog=0 mce=off",
            f"cmdline_power_performance_{vendor}": high_power and idle_states,
            f"cmdline_idle_poll_{vendor}": high_power and realtime and "idle=poll",
            "cmdline_pstate": f"{vendor}_pstate={'passive' if self.hints.get('perPodPowerManagement') else pstate}",
        }
        data = ini(main={"summary": f"Tuning for {vendor} on x86"}, bootloader=bootloader)
        return {"name": f"openshift-node-performance-{vendor}-x86-{self.name}", "data": data}

    def _tuned(self):
        intel_idle = "processor.max_cstate=1 intel_idle.max_cstate=0"
        profiles = [
            {"name": self.tuned_name, "data": self._main_profile()},
            self._vendor_profile("amd", "iommu=pt", "processor.max_cstate=1", "guided"),
            self._vendor_profile("intel", "intel_iommu=on iommu=pt", intel_idle, "${f:intel_recommended_pstate}"),
        ]
        recommend = [{"machineConfigLabels": self.role, "priority": 20, "profile": self.tuned_name}]
        spec = {"profile": profiles, "recommend": recommend}
        return self._object("tuned.openshift.io/v1", "Tuned", self.tuned_name, spec, namespace=TUNING_NAMESPACE)

    def _machine_config(self):
        """components/machineconfig/machineconfig.go, and assets/performanceprofile/configs/99-runtimes.conf"""
        cpu = self.spec["cpu"]
        units = [
            _unit(
                f"hugepages-allocation-{page_kib(page['size'])}kB-NUMA{page['node']}",
                f"Hugepages-{page_kib(page['size'])}kB allocation on the node {page['node']}",
                HUGEPAGES_COUNT=page.get("count", 0),
                HUGEPAGES_SIZE=page_kib(page["size"]),
                NUMA_NODE=page["node"],
            )
            for page in self.pages
            if page.get("node") is not None
        ]
        units.append(_unit("cpuset-configure", "Move services to reserved cpuset"))
        if cpu.get("offlined"):
            offline = ",".join(map(str, sorted(cpus_in(cpu["offlined"]))))
            units.append(_unit("set-cpus-offline", f"Set cpus offline: {offline}", OFFLINE_CPUS=offline))
        units += [_unit("clear-irqbalance-banned-cpus", "Clear banned CPUs"), _unit("ocp-tuned-one-shot", "TuneD")]
        allowed = json.dumps([f"{name}.crio.io" for name in _CRIO_ANNOTATIONS])
        shared = f'shared_cpuset = "{cpu["shared"]}"\n' if self.mixed else ""
        runtimes = (
            f'[crio.runtime]\ninfra_ctr_cpuset = "{cpu["reserved"]}"\n{shared}\n'
            f"[crio.runtime.runtimes.high-performance]\nallowed_annotations = {allowed}\n"
        )
        source = f"data:text/plain;charset=utf-8;base64,{b64(runtimes)}"
        files = [{"path": "/etc/crio/crio.conf.d/99-runtimes.conf", "mode": 420, "contents": {"source": source}}]
        spec = {
            "config": {"ignition": {"version": "3.2.0"}, "storage": {"files": files}, "systemd": {"units": units}},
            "kernelArguments": None,
            "kernelType": "realtime" if dig(self.spec, "realTimeKernel", "enabled") else "default",
        }
        return self._object(MCO + "v1", "MachineConfig", f"50-performance-{self.name}", spec, labels=self.role)

    def _kubelet_config(self):
        """components/kubeletconfig/kubeletconfig.go"""
        annotations = annotations_of(self.profile)
        try:
            given = encoded(decoded(dict(json.loads(annotations.get("kubeletconfig.experimental", "{}")))))
        except (ValueError, TypeError) as error:
            raise Invalid(f"invalid JSON in the annotation kubeletconfig.experimental: {error}") from None
        # components/profile/profile.go has IsDRAManaged only from 4.22.
        if self.release >= (4, 22) and annotations.get(_DRA) in GO_TRUE:
            config = merged(given, _MANAGERS_OFF)
        else:
            config = self._with_managers(given)
        config = {**config, "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
        spec = {"kubeletConfig": config, "machineConfigPoolSelector": {"matchLabels": self.role}}
        return self._object(MCO + "v1", "KubeletConfig", f"performance-{self.name}", spec)

    def _with_managers(self, given):
        policy = dig(self.spec, "numa", "topologyPolicy", default="best-effort")
        shared = cpus_in(self.spec["cpu"].get("shared", "") if self.mixed else "")
        reserved = self.spec["cpu"]["reserved"]
        # Before 4.23 the list is copied as it was written, unless shared CPUs join it.
        if shared or self.release >= (4, 23):
            reserved = cpu_list(cpus_in(reserved) | shared)
        config = {
            **merged(_MEMORY_DEFAULTS, given),
            "cpuManagerPolicy": "static",
            "cpuManagerReconcilePeriod": "5s",
            "topologyManagerPolicy": policy,
            "reservedSystemCPUs": reserved,
        }
        if policy in ("restricted", "single-numa-node"):
            parts = (config["kubeReserved"]["memory"], config["systemReserved"]["memory"])
            total = sum(map(quantity, (*parts, config["evictionHard"]["memory.available"])))
            config["memoryManagerPolicy"] = "Static"
            config.setdefault("reservedMemory", [{"numaNode": 0, "limits": {"memory": f"{total // 2**20}Mi"}}])
        if policy == "single-numa-node":
            config["cpuManagerPolicyOptions"] = {"full-pcpus-only": "true", **config.get("cpuManagerPolicyOptions", {})}
        return config


render = cached(Rendered)


def render_in(cluster, text):
    """The gate's feature sets are in openshift/api features/features.go.

    The guest's come from the HostedCluster: openshift/hypershift, fg/job.go among the control plane's components.
    """
    gates = dig(cluster.hosted_cluster, "spec", "configuration", "featureGate", default={})
    preview = gates.get("featureSet") in ("TechPreviewNoUpgrade", "DevPreviewNoUpgrade")
    custom = (
        dig(gates, "customNoUpgrade", "enabled", default=()) if gates.get("featureSet") == "CustomNoUpgrade" else ()
    )
    return render(text, cluster.release, preview or "MixedCPUsAllocation" in custom)


@cached
def kernel_config(pool, cmdline):
    """The MachineConfig that carries a pool's kernel arguments."""
    spec = {"config": None, "kernelArguments": cmdline.split(), "kernelType": ""}
    return dump(
        {"apiVersion": MCO + "v1", "kind": "MachineConfig", "metadata": {"name": f"50-nto-{pool}"}, "spec": spec}
    )
