def test_rules_give_a_candidate_that_runs_only_once_it_is_put(xor):
    before = xor.state()["digest"]
    answer = xor.http.post("/api/rules", json={"rules": ["led = a and b"]}).raise_for_status().json()
    assert (answer["shape"], answer["kept"], answer["idle"]) == ("2-1", [], [])
    assert xor.state()["digest"] == before
    assert xor.http.put("/api/model", json=answer["candidate"]).json()["digest"] == answer["digest"]
    assert xor.http.post("/api/predict", json={"inputs": {"a": 1, "b": 1}}).json() == {"outputs": {"led": 1}}


def test_a_wrong_rule_is_refused_with_its_place(xor):
    answer = xor.http.post("/api/rules", json={"rules": ["led = a and c"]})
    assert answer.status_code == 422
    assert "no input or output 'c' at character 13" in answer.text
