import pytest
from lab.sim import names
from lab.sim.kinds import CONFIG_MAP, NODE, NODE_POOL, POD
from lab.sim.objects import condition, merged, name_of
from lab.sim.samples import config_map, node_pool, profile
from lab.sim.world import World


class Site(World):
    """A World with the pool `cnf` and its profile, at rest with `replicas` nodes."""

    def __init__(self, replicas=2, upgrade="Replace", spec=None, tuning=None, specs=None, **options):
        super().__init__(**options)
        if specs:
            self.cloud.add_flavor("nfv", extra_specs=specs)
        self.set_profile(**(tuning or {}))
        usual = {"replicas": 0, "tuningConfig": [{"name": "cnf"}], "management": {"upgradeType": upgrade}}
        self.management.create(NODE_POOL, node_pool("cnf", self.release_image, "nfv", **merged(usual, spec or {})))
        self.settle()
        for count in sorted({min(replicas, 1), replicas} - {0}):
            self.edit(replicas=count)
            self.settle()

    def set_profile(self, **spec):
        self.management.ensure(CONFIG_MAP, config_map("cnf", profile(**spec)))

    def edit(self, **spec):
        self.management.patch(NODE_POOL, "cnf", "clusters", {"spec": spec})

    @property
    def pool(self):
        return self.management.get(NODE_POOL, "cnf", "clusters")

    def condition(self, kind):
        return condition(self.pool, kind) or {}

    def state(self, kind):
        return self.condition(kind).get("status"), self.condition(kind).get("reason")

    def outputs(self):
        return {name_of(each): each for each in self.management.list(CONFIG_MAP, "clusters-demo")}

    def nodes(self):
        return self.guest.list(NODE, labels={names.POOL: "cnf"})

    def read(self, *globs):
        """The files of the pool's first node, through its tuned pod."""
        node = name_of(self.nodes()[0])
        pod = next(pod for pod in self.guest.list(POD, names.TUNING_NAMESPACE) if pod["spec"]["nodeName"] == node)
        command = ["sh", "-c", "grep -Hs ^ " + " ".join(globs)]
        output, status = self.transport("guest").exec(names.TUNING_NAMESPACE, name_of(pod), command)
        return dict(line.split(":", 1) for line in output.splitlines()), status

    def kubelet(self, endpoint):
        return self.transport("guest").send("GET", f"/api/v1/nodes/{name_of(self.nodes()[0])}/proxy/{endpoint}")


@pytest.fixture
def site():
    return Site
