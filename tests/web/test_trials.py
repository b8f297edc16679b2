import os
import signal

from tests.daemons import AND, OR, wait_until
from tests.web.refusals import refusal

TO_OR = [{"op": "replace", "path": "/layers/0/biases/0", "value": -10}]


def test_a_trial_runs_from_memory_and_goes_back_by_itself(xor):
    stored = (xor.state_dir / "store.sqlite3").read_bytes()
    digest = xor.set(a=1, b=1)["digest"]
    answer = xor.http.put("/api/model?trial=500ms", json=AND).json()
    assert answer["version"] == 1 and answer["trial"]["digest"] == answer["digest"] != digest
    wait_until(lambda: xor.levels(17)[-2:] == [1, 0])
    assert (xor.state()["trial"], xor.state()["digest"]) == (None, digest)
    assert (xor.state_dir / "store.sqlite3").read_bytes() == stored
    refusal(xor.http.post("/api/trial/confirm", headers={"If-Match": answer["digest"]}), 409)


def test_a_patch_applies_to_the_trial_and_only_its_own_digest_confirms_it(xor):
    first = xor.http.put("/api/model?trial=1h", json=AND).headers["etag"]
    refusal(xor.http.put("/api/model", json=OR), 409)
    refusal(xor.http.patch("/api/model", json=TO_OR), 409)
    refusal(xor.http.post("/api/rollback", json={"version": 1}), 409)
    second = xor.http.patch("/api/model?trial=1h", json=TO_OR).headers["etag"]
    assert (xor.truth_table(), xor.http.get("/api/model").headers["etag"]) == ([0, 1, 1, 1], second)
    refusal(xor.http.post("/api/trial/confirm"), 428)
    refusal(xor.http.post("/api/trial/confirm", headers={"If-Match": first}), 412)
    assert xor.http.post("/api/trial/confirm", headers={"If-Match": second}).json()["version"] == 2
    assert xor.restart().truth_table() == [0, 1, 1, 1]


def test_a_trial_ends_on_request_with_its_loop_and_at_a_restart(xor):
    def kill_loop():
        pid = xor.loop_pid()
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: (loop := xor.state()["loop"])["ok"] and loop["pid"] != pid)

    for end in (lambda: xor.http.delete("/api/trial").raise_for_status(), kill_loop, xor.restart):
        xor.http.put("/api/model?trial=1h", json=AND).raise_for_status()
        end()
        assert (xor.state()["trial"], xor.truth_table()) == (None, [0, 1, 1, 0])


def test_a_trial_needs_a_sensible_duration(xor):
    for duration in ("30", "0s", "-1s", "25h", "", "soon"):
        assert "trial" in refusal(xor.http.put("/api/model", params={"trial": duration}, json=AND), 422)
    assert xor.truth_table() == [0, 1, 1, 0]


def test_a_named_writer_touches_only_its_own_trial_and_an_unnamed_one_any(xor):
    first, second = {"Trial-Owner": "first"}, {"Trial-Owner": "second"}
    trial = xor.http.put("/api/model?trial=1h", json=AND, headers=first).json()["trial"]
    assert (trial["owner"], trial["length"]) == ("first", 3600)
    refused = [
        xor.http.patch("/api/model?trial=1h", json=TO_OR, headers=second),
        xor.http.put("/api/model?trial=1h", json=OR, headers=second),
        xor.http.post("/api/trial/confirm", headers=second | {"If-Match": trial["digest"]}),
        xor.http.delete("/api/trial", headers=second),
    ]
    assert [(answer.status_code, answer.json()["where"]) for answer in refused] == [(409, "Trial-Owner")] * 4
    assert xor.http.post("/api/trial/take").status_code == 422

    taken = xor.http.post("/api/trial/take", headers=second).json()["trial"]
    assert (taken["owner"], taken["digest"]) == ("second", trial["digest"])
    assert xor.http.delete("/api/trial", headers=first).status_code == 409
    assert xor.http.patch("/api/model?trial=1h", json=TO_OR).json()["trial"]["owner"] is None


def test_if_match_none_asks_that_no_model_runs(new_daemon):
    daemon = new_daemon().start()
    answers = [daemon.http.put("/api/model", json=model, headers={"If-Match": '"none"'}) for model in (AND, OR)]
    assert [answer.status_code for answer in answers] == [200, 412]
