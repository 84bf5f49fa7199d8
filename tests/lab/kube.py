"""The real Kubernetes control planes: one etcd, and for each cluster an API server with its controllers."""

import base64
import secrets

from . import installing, pki
from .api import Api
from .layout import write_json
from .processes import free_port, listens

# The request log holds everybody but these.
_UNLOGGED_USERS = ("simulator", "lab", "controllers")
_MANAGEMENT_CONTROLLERS = "namespace,garbagecollector,serviceaccount,serviceaccount-token,clusterrole-aggregation"
# No node lifecycle controller: simulated kubelets send no heartbeats.
_GUEST_CONTROLLERS = (
    f"{_MANAGEMENT_CONTROLLERS},resourcequota,root-ca-cert-publisher,deployment,replicaset,statefulset,daemonset,"
    "job,ttl-after-finished,podgc,disruption,validatingadmissionpolicy-status-controller"
)
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        {"level": "None", "users": [*_UNLOGGED_USERS, "system:apiserver"]},
        {"level": "Metadata"},
    ],
}


def _flags(**values):
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def _encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def kubeconfig(layout, server, name="admin", token=None):
    """Without a token it holds the administrator's client certificate, as HyperShift's do."""
    certificate = {
        "client-certificate-data": _encoded(layout.pki / "admin.crt"),
        "client-key-data": _encoded(layout.pki / "admin.key"),
    }
    cluster = {"server": server, "certificate-authority-data": _encoded(layout.pki / "ca.crt")}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": token} if token else certificate}],
    }


def start_etcd(layout):
    programs = installing.kubernetes()
    pki.create(layout.pki)
    (layout.run / "bin").mkdir()
    (layout.run / "bin" / "kubectl").symlink_to(programs / "kubectl")
    port = free_port()
    clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    flags = _flags(
        data_dir="etcd",
        listen_client_urls=clients,
        advertise_client_urls=clients,
        listen_peer_urls=peers,
        initial_advertise_peer_urls=peers,
        initial_cluster=f"default={peers}",
        unsafe_no_fsync="true",
    )
    layout.processes.start("etcd", [programs / "etcd", *flags], {"ETCD_UNSUPPORTED_ARCH": "arm64"})
    layout.processes.wait("etcd", lambda: listens(port))
    layout.update(etcd=clients)


def _egress_flags(layout, name, kubelet_socket):
    """Hands every request for a kubelet to the socket, so that no node's address is ever dialled."""
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": kubelet_socket}}}
    selector = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": connection}],
    }
    return _flags(egress_selector_config_file=write_json(layout.run / f"{name}.egress.json", selector))


def start_api_server(layout, key):
    """Returns the cluster's entry for lab.json, without waiting for the server."""
    name, port, lab = layout.plane(key), free_port(), layout.read()
    tokens = {user: secrets.token_hex(16) for user in ("admin", *_UNLOGGED_USERS)}
    token_file = layout.run / f"{name}.tokens"
    token_file.write_text("".join(f"{token},{user},{user},system:masters\n" for user, token in tokens.items()))
    entry = {
        "server": f"https://127.0.0.1:{port}",
        "token": tokens["simulator"],
        "ca_file": str(layout.pki / "ca.crt"),
        "tokens": tokens,
        "kubelet_socket": f"{lab['sockets']}/{port}",
    }
    flags = _flags(
        etcd_servers=lab["etcd"],
        etcd_prefix=f"/{name}-{secrets.token_hex(4)}",  # a cluster that is added again starts empty
        bind_address="127.0.0.1",
        advertise_address="127.0.0.1",
        secure_port=port,
        endpoint_reconciler_type="none",
        service_cluster_ip_range="172.31.0.0/16",
        tls_cert_file="pki/server.crt",
        tls_private_key_file="pki/server.key",
        client_ca_file="pki/ca.crt",
        token_auth_file=token_file.name,
        authorization_mode="RBAC",
        service_account_issuer=entry["server"],
        service_account_key_file="pki/server.key",
        service_account_signing_key_file="pki/server.key",
        kubelet_preferred_address_types="InternalIP,Hostname",
        allow_privileged="true",
        enable_priority_and_fairness="false",
        profiling="false",
        audit_policy_file=write_json(layout.run / "audit-policy.json", _AUDIT_POLICY),
        audit_log_path=f"{name}.audit",
        audit_log_maxsize=100_000,
    )
    egress = _egress_flags(layout, name, entry["kubelet_socket"])
    layout.processes.start(f"{name}-api", [installing.kubernetes() / "kube-apiserver", *flags, *egress])
    token = tokens["admin"] if key == "management" else None
    write_json(layout.kubeconfig(key), kubeconfig(layout, entry["server"], key.rpartition("/")[2], token))
    return entry


def client(entry):
    return Api(entry["server"], entry["tokens"]["lab"], entry["ca_file"])


def wait_for_api_server(layout, key, entry):
    api = client(entry)
    layout.processes.wait(f"{layout.plane(key)}-api", api.is_ready)
    return api


def start_controllers(layout, key, entry):
    """Call it once the CRDs are in: the garbage collector looks for new kinds only twice a minute."""
    name, programs = layout.plane(key), installing.kubernetes()
    config = kubeconfig(layout, entry["server"], token=entry["tokens"]["controllers"])
    common = _flags(
        kubeconfig=write_json(layout.run / f"{name}-controllers.kubeconfig", config),
        secure_port=0,
        leader_elect="false",
        kube_api_qps=500,
        kube_api_burst=1000,
    )
    flags = _flags(
        controllers=_MANAGEMENT_CONTROLLERS if key == "management" else _GUEST_CONTROLLERS,
        root_ca_file="pki/ca.crt",
        service_account_private_key_file="pki/server.key",
    )
    layout.processes.start(f"{name}-controllers", [programs / "kube-controller-manager", *common, *flags])
    if key != "management":
        layout.processes.start(f"{name}-scheduler", [programs / "kube-scheduler", *common])


def wait_for_controllers(layout, key, api):
    def has_worked():
        namespaces = {each["metadata"]["name"] for each in api.list("Namespace")}
        made = [api.list("ServiceAccount")] + ([] if key == "management" else [api.list("ConfigMap")])
        served = all(namespaces <= {each["metadata"]["namespace"] for each in objects} for objects in made)
        return served and api.get("ClusterRole", "admin").get("rules")

    layout.processes.wait(f"{layout.plane(key)}-controllers", has_worked)


def stop(layout, key):
    layout.processes.stop(*(f"{layout.plane(key)}-{part}" for part in ("api", "controllers", "scheduler")))
