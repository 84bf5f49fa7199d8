import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._common.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import ApiError, Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._kube.resources import CONFIG_MAP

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


def test_a_lasting_fault_is_reported_when_patience_ends():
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
