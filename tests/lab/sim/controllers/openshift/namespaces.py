"""The Pod Security label syncer, and the internal registry's pull secrets. Both depend on real field managers."""

from ...engine import Controller
from ...formats import fnv
from ...kinds import NAMESPACE, SERVICE_ACCOUNT
from ...objects import deleting, dig, labels_of, name_of


def _apply(store, kind, manifest, manager):
    path = kind.path(name_of(manifest), manifest["metadata"].get("namespace"))
    store.request("PATCH", f"{path}?fieldManager={manager}&force=true", manifest, "application/apply-patch+yaml")


class LabelSyncer(Controller):
    """openshift/cluster-policy-controller, pkg/psalabelsyncer/podsecurity_label_sync_controller.go.

    The lab has no SCCs, so the level that they would give is the knob's value for the namespace.
    """

    in_memory = False
    manager = "pod-security-admission-label-synchronization-controller"

    def reconcile(self):
        for name, level in self.knob("openshift_namespaces", {}).items():
            cached = self.guest.get(NAMESPACE, name)
            if cached and not deleting(cached):
                with self.isolated():
                    # The cache drops managedFields.
                    self._sync(self.guest.request("GET", NAMESPACE.path(name)), level)

    def _sync(self, namespace, level):
        control = labels_of(namespace).get("security.openshift.io/scc.podSecurityLabelSync")
        if control == "false":
            return
        # syncNamespace leaves a label that another manager owns, unless the namespace asks for the sync.
        theirs = {
            field.removeprefix("f:")
            for entry in namespace["metadata"].get("managedFields", [])
            if entry["manager"] != self.manager and control != "true"
            for field in dig(entry, "fieldsV1", "f:metadata", "f:labels", default={})
        }
        wanted = {
            key: value
            for mode in ("enforce", "audit", "warn")
            for suffix, value in (("", level), ("-version", "latest"))
            if (key := f"pod-security.kubernetes.io/{mode}{suffix}") not in theirs
        }
        if not wanted.items() <= labels_of(namespace).items():
            _apply(self.guest, NAMESPACE, NAMESPACE.new(name_of(namespace), labels=wanted), self.manager)


class PullSecrets(Controller):
    """openshift/openshift-controller-manager, pkg/internalregistry/controllers/service_account_controller.go.

    `sync` appends the secret to an account's imagePullSecrets whenever it is not there. The Secret is left out.
    """

    in_memory = False
    delays = {"openshift.pull_secret": 1}  # noqa: RUF012

    def reconcile(self):
        for namespace in self.knob("openshift_namespaces", {}):
            for account in self.guest.list(SERVICE_ACCOUNT, namespace):
                uid, listed = account["metadata"]["uid"], account.get("imagePullSecrets", [])
                secret = {"name": f"{name_of(account)}-dockercfg-{fnv(uid)[:5]}"}
                if secret not in listed and self.due("openshift.pull_secret", uid):
                    named = {"openshift.io/internal-registry-pull-secret-ref": secret["name"]}
                    patch = SERVICE_ACCOUNT.new(
                        name_of(account), namespace, annotations=named, imagePullSecrets=[*listed, secret]
                    )
                    patch["metadata"].update(uid=uid, resourceVersion=account["metadata"]["resourceVersion"])
                    with self.isolated():
                        _apply(self.guest, SERVICE_ACCOUNT, patch, "openshift.io/image-registry-pull-secrets")
