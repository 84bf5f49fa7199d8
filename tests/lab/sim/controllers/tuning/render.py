"""The objects that the operator renders from a PerformanceProfile."""

import json

from ...formats import Invalid, b64, cached, cpu_list, cpus_in, documents, dump, page_kib, quantity
from ...kinds import RUNTIME_CLASS
from ...names import MCO, TUNING_NAMESPACE
from ...objects import annotations_of, dig, merged, name_of

_OWNER = "performance.openshift.io/weak-owner-reference-name"
_CRIO_ANNOTATIONS = ("cpu-load-balancing", "cpu-quota", "irq-load-balancing", "cpu-c-states", "cpu-freq-governor")
_VENDOR = (
    r"${f:lscpu_check:Vendor ID\:\s*GenuineIntel:intel:Vendor ID\:\s*AuthenticAMD:amd:Architecture\:\s*aarch64:arm}"
    r"-${f:lscpu_check:Architecture\:\s*x86_64:x86:Architecture\:\s*aarch64:aarch64}"
)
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
    def __init__(self, text, release):
        self.profile = documents(text)[0]
        self.name, self.spec, self.release = name_of(self.profile), self.profile["spec"], release
        self.hints = {"realTime": True, **self.spec.get("workloadHints", {})}
        self.pages = dig(self.spec, "hugepages", "pages", default=[])
        self.role = {MCO + "role": next(iter(self.spec["nodeSelector"]), "").rpartition("/")[2]}
        self.tuned_name = f"openshift-node-performance-{self.name}"
        self.paused = annotations_of(self.profile).get("performance.openshift.io/pause-reconcile") == "true"
        self.tuned = dump(self._tuned())
        self.machine_config = dump(self._machine_config())
        self.kubelet_config = dump(self._kubelet_config())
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
        default = dig(self.spec, "hugepages", "defaultHugepagesSize")
        spread = [(page["size"], page.get("count", 0)) for page in self.pages if page.get("node") is None]
        small = [page for page in self.pages if page["size"] == "2M"]
        if default == "1G" and small and all(page.get("node") is not None for page in small):
            spread.append(("2M", 0))
        pairs = " ".join(f"hugepagesz={size} hugepages={count}" for size, count in spread)
        return default and f"+ default_hugepagesz={default}   {pairs}".rstrip()

    def _main_profile(self):
        spec, realtime = self.spec, self.hints["realTime"]
        tickless = realtime or self.release >= (4, 23)
        domain = "" if spec["cpu"].get("balanceIsolated", True) else "domain,"
        irqs_balanced = not spec.get("globallyDisableIrqLoadBalancing")
        extra = " ".join(spec.get("additionalKernelArgs", ()))
        queues = len(cpus_in(spec["cpu"]["reserved"]))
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
            sysctl={"kernel.sched_rt_runtime_us": realtime and "-1", "kernel.timer_migration": "1"},
            net=dig(spec, "net", "userLevelNetworking") and {"type": "net", "channels": f"combined {queues}"},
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
        runtimes = (
            f'[crio.runtime]\ninfra_ctr_cpuset = "{cpu["reserved"]}"\n\n'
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
        try:
            given = dict(json.loads(annotations_of(self.profile).get("kubeletconfig.experimental", "{}")))
        except (ValueError, TypeError) as error:
            raise Invalid(f"invalid JSON in the annotation kubeletconfig.experimental: {error}") from None
        policy = dig(self.spec, "numa", "topologyPolicy", default="best-effort")
        shared = cpus_in(self.spec["cpu"].get("shared", "") if self.hints.get("mixedCpus") else "")
        reserved = self.spec["cpu"]["reserved"]
        # Before 4.23 the list is copied as it was written, unless shared CPUs join it.
        if shared or self.release >= (4, 23):
            reserved = cpu_list(cpus_in(reserved) | shared)
        config = {
            **merged(_MEMORY_DEFAULTS, given),
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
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
        spec = {"kubeletConfig": config, "machineConfigPoolSelector": {"matchLabels": self.role}}
        return self._object(MCO + "v1", "KubeletConfig", f"performance-{self.name}", spec)


render = cached(Rendered)


@cached
def kernel_config(pool, cmdline):
    """The MachineConfig that carries a pool's kernel arguments."""
    spec = {"config": None, "kernelArguments": cmdline.split(), "kernelType": ""}
    return dump(
        {"apiVersion": MCO + "v1", "kind": "MachineConfig", "metadata": {"name": f"50-nto-{pool}"}, "spec": spec}
    )
