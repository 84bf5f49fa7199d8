"""The CEL of the admission policies: what ResourceQuota and LimitRange cannot say."""

from __future__ import annotations

from .amounts import DEVICE_CLASS_SUFFIX
from .labels import GRANTED, LIMITED, MAX_DEADLINE, MAX_PREFIX, OPT_IN, OPTED_IN_BY, RULES, RUN_LEVEL, TIER

# A check is an expression that must hold, and an expression for the message if it does not.
Check = tuple[str, str]

_COMPUTE = "['cpu', 'memory']"
_USUAL_GRACE_SECONDS = 30


def _some(amounts: str, key: str = "r") -> str:
    return f"({key} in {amounts} && quantity(string({amounts}[{key}])).isGreaterThan(quantity('0')))"


NAMESPACE_VARIABLES = {
    "tier": f"namespaceObject.metadata.labels['{TIER}']",
    "rules": "has(namespaceObject.metadata.annotations) ? namespaceObject.metadata.annotations : {}",
    "granted": f"variables.rules[?'{GRANTED}'].orValue('').split(',')",
}

POD_VARIABLES = {
    **NAMESPACE_VARIABLES,
    "spec": "dyn(object).spec",
    "containers": "variables.spec.containers + variables.spec.?initContainers.orValue([])",
    "limits": "variables.containers.map(c, c.?resources.?limits.orValue({}))",
    "requests": "variables.containers.map(c, c.?resources.?requests.orValue({}))",
    "podLimits": "variables.spec.?resources.?limits.orValue({})",
    "podRequests": "variables.spec.?resources.?requests.orValue({})",
    "overhead": "variables.spec.?overhead.orValue({})",
    "allLimits": "variables.limits + [variables.podLimits]",
    "allRequests": "variables.requests + [variables.podRequests]",
    "asked": f"{_COMPUTE}.filter(r, (variables.allLimits + variables.allRequests).exists(m, {_some('m')}))",
    "sized": "size(variables.asked) > 0",
    "needed": f"{_COMPUTE}.filter(r, r in variables.asked || "
    f"(variables.sized && r in variables.rules[?'{LIMITED}'].orValue('').split(',')))",
    "unlimited": "variables.needed.filter(r, !(r in variables.podLimits) && "
    "(r in variables.podRequests || variables.limits.exists(m, !(r in m))))",
    "aboveMax": f"{_COMPUTE}.filter(r, ('{MAX_PREFIX}' + r) in variables.rules && variables.allLimits.exists(m, "
    f"r in m && quantity(string(m[r])).isGreaterThan(quantity(string(variables.rules['{MAX_PREFIX}' + r])))))",
    "ungranted": "(variables.allLimits + variables.allRequests + [variables.overhead]).map(m, m.filter(r, "
    f"!(r in ['cpu', 'memory', 'ephemeral-storage']) && !(r in variables.granted) && {_some('m')}))"
    ".filter(names, size(names) > 0)",
    "deadline": f"int(variables.rules[?'{MAX_DEADLINE}'].orValue('0'))",
    "shortLived": "variables.deadline > 0 && has(variables.spec.activeDeadlineSeconds)",
    # A pod that is older than its tier must stay editable, or its finalizers could never be removed.
    "edit": "request.operation == 'UPDATE' && request.?subResource.orValue('') != 'resize'",
}

POD_CONDITION = (
    "request.operation == 'CREATE' || request.?subResource.orValue('') == 'resize' || "
    "has(dyn(object).spec.activeDeadlineSeconds) != has(dyn(oldObject).spec.activeDeadlineSeconds)"
)

_SHAPE_CHECKS: list[Check] = [
    (
        f"variables.allLimits.all(m, {_COMPUTE}.all(r, !(r in m) || {_some('m')}))",
        "'a CPU or memory limit of 0 means no limit: set one above 0'",
    ),
    (
        "variables.tier != 'free' || !variables.sized",
        "'the free tier admits only BestEffort pods: leave out CPU and memory'",
    ),
    (
        "variables.tier in ['free', 'mixed'] || variables.sized",
        "'the ' + variables.tier + ' tier admits no BestEffort pods: set a limit on CPU and memory'",
    ),
    (
        "!variables.sized || dyn(object).?status.?qosClass.orValue('') != 'BestEffort'",
        "'spec.resources without CPU or memory hides the containers from the quota: leave it out'",
    ),
    (
        "size(variables.unlimited) == 0",
        "'set a limit on ' + string(variables.unlimited[0]) + "
        "' for every container and init container, and in spec.resources if that has a request'",
    ),
    (
        f"variables.allRequests.all(m, variables.asked.all(r, !(r in m) || {_some('m')}))",
        "'a CPU or memory request of 0 is not charged to the quota: set one above 0'",
    ),
    (
        "size(variables.aboveMax) == 0",
        "'the maximum ' + string(variables.aboveMax[0]) + ' limit, of a container or in spec.resources, is ' + "
        f"string(variables.rules['{MAX_PREFIX}' + string(variables.aboveMax[0])])",
    ),
    (
        "size(variables.ungranted) == 0",
        "'this project was given no ' + string(variables.ungranted[0][0])",
    ),
    (
        "size(variables.spec.?resourceClaims.orValue([])) == 0 || "
        f"variables.granted.exists(name, name.endsWith('{DEVICE_CLASS_SUFFIX}'))",
        "'this project was given no device class, so its pods can have no resourceClaims'",
    ),
    (
        f"variables.sized || !{_COMPUTE}.exists(r, {_some('variables.overhead')})",
        "'the overhead of this RuntimeClass reserves CPU or memory, which a BestEffort pod is not charged for'",
    ),
    (
        "!variables.shortLived || variables.spec.activeDeadlineSeconds <= variables.deadline",
        "'activeDeadlineSeconds can be at most ' + string(variables.deadline)",
    ),
    (
        "!variables.shortLived || variables.spec.?terminationGracePeriodSeconds.orValue(0) <= "
        f"(variables.deadline > {_USUAL_GRACE_SECONDS} ? variables.deadline : {_USUAL_GRACE_SECONDS})",
        "'terminationGracePeriodSeconds would let the pod outlive its deadline: set at most ' + "
        "string(variables.deadline)",
    ),
]
POD_CHECKS: list[Check] = [
    *((f"variables.edit || ({holds})", message) for holds, message in _SHAPE_CHECKS),
    (
        "!variables.edit || !variables.shortLived",
        "'a deadline cannot be added to a running pod, since that would move it to another quota'",
    ),
]

CLAIM_CHECKS: list[Check] = [
    (
        "dyn(object).spec.?devices.?requests.orValue([]).all(q, "
        "(has(q.firstAvailable) ? q.firstAvailable : [has(q.exactly) ? q.exactly : q]).all(choice, "
        f"(string(choice.deviceClassName) + '{DEVICE_CLASS_SUFFIX}') in variables.granted))",
        "'this project was not given that device class'",
    )
]


def _unchanged(section: str, keys: tuple[str, ...]) -> str:
    return (
        f"{list(keys)}.all(key, dyn(object).metadata.?{section}[?key].orValue('') == "
        f"dyn(oldObject).metadata.?{section}[?key].orValue(''))"
    )


GUARD_CHECKS: list[Check] = [
    (
        f"({_unchanged('labels', (TIER, OPT_IN, RUN_LEVEL))} && {_unchanged('annotations', (*RULES, OPTED_IN_BY))}) || "
        "authorizer.group('').resource('resourcequotas').namespace(request.name).check('patch').allowed()",
        "'only those who may edit the quotas of a project may edit the labels and annotations of its tier'",
    )
]
