import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import ApiError, Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._kube.contents import reasons_to_keep
from ansible_collections.cnf.tuning.plugins.module_utils._kube.dry_run import dry_run
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import CONFIG_MAP, Resource

ITEM = {"metadata": {"name": "a", "namespace": "b", "resourceVersion": "1"}}


def status(code, reason=""):
    return Response(code, json.dumps({"message": f"said {code}", "reason": reason}).encode())


def ok(body):
    return Response(200, json.dumps(body).encode())


class Script:
    """A server that gives the listed answers, and the last one for ever."""

    host = "https://api.invalid"

    def __init__(self, *answers):
        self.answers, self.sent, self.time = list(answers), [], 0
        self.client = Client(self, 90, Waiter(lambda: self.time, self.sleep, lambda _line: None))

    def sleep(self, seconds):
        self.time += seconds

    def send(self, method, target, body, _headers):
        self.sent.append((method, target, body and json.loads(body)))
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer


def test_passing_faults_are_ridden_out_and_retry_after_is_honoured():
    script = Script(Response(429, b"", 7), status(500), ConnectionError("reset"), status(503), ok(ITEM))
    assert script.client.get(CONFIG_MAP, "a", "b") == ITEM
    assert script.time > 7


def test_a_persistent_error_is_reported_when_the_retry_timeout_ends():
    script = Script(status(503))
    with pytest.raises(ApiError, match="failed with 503: said 503"):
        script.client.get(CONFIG_MAP, "a", "b")
    assert 80 < script.time <= 91


def test_a_refusal_is_not_repeated():
    script = Script(status(403))
    with pytest.raises(ApiError, match="403"):
        script.client.find(CONFIG_MAP)
    assert len(script.sent) == 1


def test_a_create_whose_answer_was_lost_succeeds_but_a_plain_clash_does_not():
    assert Script(ConnectionError(), status(409, "AlreadyExists"), ok(ITEM)).client.create(CONFIG_MAP, ITEM) == ITEM
    with pytest.raises(ApiError, match="409"):
        Script(status(409, "AlreadyExists")).client.create(CONFIG_MAP, ITEM)


def test_an_update_starts_again_from_the_newer_object():
    newer = {"metadata": {**ITEM["metadata"], "resourceVersion": "2"}, "data": {"theirs": "1"}}
    script = Script(status(409, "Conflict"), ok(newer), ok(newer))
    script.client.update(CONFIG_MAP, ITEM, lambda item: {"data": {"count": str(len(item.get("data", {})))}})
    assert script.sent[-1][2] == {"data": {"count": "1"}, "metadata": {"resourceVersion": "2"}}


def test_a_list_is_read_to_its_last_page_and_names_stay_text():
    script = Script(ok({"items": [ITEM], "metadata": {"continue": "x"}}), ok({"items": [ITEM], "metadata": {}}))
    assert len(script.client.find(CONFIG_MAP, "../b?watch=1")) == 2
    assert script.sent[1][1] == "/api/v1/namespaces/..%2Fb%3Fwatch%3D1/configmaps?limit=2000&continue=x"


def expired(token):
    """As handleCompactedErrorForPaging answers, in kubernetes/apiserver's pkg/storage/etcd3/errors.go."""
    body = {"kind": "Status", "message": "too old", "reason": "Expired", "metadata": {"continue": token}}
    return Response(410, json.dumps(body).encode())


def test_a_list_goes_on_with_the_fresh_token_after_a_compaction():
    first, second = ({"metadata": {"name": name}} for name in "ab")
    script = Script(ok({"items": [first], "metadata": {"continue": "old"}}), expired("new"), ok({"items": [second]}))
    assert [item["metadata"]["name"] for item in script.client.find(CONFIG_MAP)] == ["a", "b"]
    assert script.sent[-1][1].endswith("continue=new")


@pytest.mark.parametrize("token", [None, "old"])
def test_a_list_that_cannot_go_on_is_not_taken_for_whole(token):
    with pytest.raises(ApiError, match="410"):
        Script(ok({"items": [ITEM], "metadata": {"continue": "old"}}), expired(token)).client.find(CONFIG_MAP)


CALLS = {
    "find": lambda client: client.find(CONFIG_MAP),
    "get": lambda client: client.get(CONFIG_MAP, "a", "b"),
    "create": lambda client: client.create(CONFIG_MAP, ITEM),
    "patch": lambda client: client.patch(CONFIG_MAP, "a", "b", {}),
    "apply": lambda client: client.apply(CONFIG_MAP, ITEM),
    "delete": lambda client: client.delete(CONFIG_MAP, "a", "b"),
    "dry run": lambda client: dry_run(client, CONFIG_MAP, ITEM),
    "discover": lambda client: client.discover("v1", "ConfigMap"),
    "contents": lambda client: reasons_to_keep(client, ["b"]),
}
STRANGE = [
    Response(200, b"<html>Sign in, hunter2</html>"),
    Response(200, b""),
    *map(ok, (None, [], "ok", {}, {"login": "hunter2"}, {"items": None}, {"items": {}}, {"items": ["a"]})),
    ok({"items": [{"id": 1}], "resources": ["a"], "groups": [{"id": 1}], "metadata": {}}),
    ok({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}),
    ok({"kind": "SecretList", "apiVersion": "v1", "metadata": {}, "items": []}),
    ok({**ITEM, "kind": "Secret"}),
    ok({"kind": "ConfigMap", "metadata": {"name": "another"}}),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_200_that_is_not_what_was_asked_for_is_an_error_that_does_not_quote_it(call):
    for answer in STRANGE:
        with pytest.raises(ApiError, match="failed with 200: the answer is not") as caught:
            CALLS[call](Script(answer).client)
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("call", sorted(set(CALLS) - {"delete"}))
def test_only_a_deletion_is_answered_by_a_status(call):
    client = Script(ok({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"})).client
    CALLS["delete"](client)
    with pytest.raises(ApiError, match="the answer is not"):
        CALLS[call](client)


def test_a_later_page_must_be_a_list_too():
    with pytest.raises(ApiError, match="not a list of configmaps"):
        Script(ok({"items": [ITEM], "metadata": {"continue": "x"}}), ok({})).client.find(CONFIG_MAP)


@pytest.mark.parametrize(
    "page",
    [
        {"kind": "PartialObjectMetadataList", "apiVersion": "meta.k8s.io/v1", "items": None},
        {"kind": "AmfList", "apiVersion": "example.com/v1", "items": None},
        {"kind": "AmfCollection", "apiVersion": "example.com/v1", "items": []},
    ],
)
def test_every_form_of_an_empty_list_is_one(page):
    assert Script(ok(page)).client.find(Resource("example.com/v1", "Amf", "amfs")) == []


def test_a_namespace_is_kept_if_an_api_does_not_say_which_kinds_it_has():
    client = Script(ok({"kind": "APIGroupList", "groups": []}), ok({"login": "required"})).client
    (reason,) = reasons_to_keep(client, ["b"])["b"]
    assert "did not say which kinds" in reason


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "half a pair \ud83d"])
@pytest.mark.parametrize("write", [Client.create, Client.apply])
def test_a_value_that_json_cannot_hold_is_not_sent(write, value):
    script = Script(ok(ITEM))
    with pytest.raises(ValidationError, match="JSON cannot hold"):
        write(script.client, CONFIG_MAP, {**ITEM, "data": {"key": value}})
    assert script.sent == []
