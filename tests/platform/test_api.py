import re
import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from helpers import QUICK, guest, leaklab, results_of, write_spec
from leaklab_backend.settings import DATABASE_URL
from leaklab_backend.store.database import connect, make_engine
from leaklab_backend.store.tables import Base, Token


def test_the_queue_gives_the_digest_that_run_does(lab, tmp_path):
    (tmp_path / "own.elf").write_bytes(guest("experiments/victims/one_line.c").read_bytes())
    study = [
        QUICK
        | {
            "victim": "aes-ttable",
            "defenses": ["fase-clsf"],
            "sweep": {"machine.l1d.ways": [4, 8]},
        },
        QUICK | {"victim": {"program": "own.elf"}},
        {"workload": "context-switch", "defenses": ["full-flush"], "repeats": 2},
    ]
    spec = write_spec(tmp_path, {"experiments": study})
    queued = results_of(lab.command("submit", spec, "--wait", "--json"))
    local = results_of(leaklab("run", spec, "--json"))
    assert [r | {"provenance": {}} for r in queued] == [r | {"provenance": {}} for r in local]


def test_submit_has_the_exit_statuses_of_run(lab, tmp_path):
    spec = write_spec(tmp_path, QUICK | {"expect": {"verdict": "no-leak-detected"}})
    assert lab.command("submit", spec, "--wait").returncode == 1
    assert lab.command("submit", spec, LEAKLAB_TOKEN="wrong").returncode == 2
    slow = write_spec(tmp_path, QUICK | {"samples": 10**6, "time_limit": 0.05})
    done = lab.command("submit", slow, "--wait")
    assert done.returncode == 3 and "time limit" in done.stderr


def test_a_runs_bundle_and_its_rerun_reproduce_it(lab, tmp_path):
    run = lab.ended(lab.submit(QUICK))
    (tmp_path / "b.zip").write_bytes(lab.http.get(f"/api/v1/runs/{run['id']}/bundle").content)
    assert (
        results_of(leaklab("rerun", tmp_path / "b.zip", "--json"))[0]["digest"]
        == run["result"]["digest"]
    )
    again = lab.http.post(f"/api/v1/runs/{run['id']}/rerun").json()["runs"][0]["id"]
    assert again != run["id"] and lab.ended(again)["result"]["digest"] == run["result"]["digest"]
    assert lab.http.post(f"/api/v1/runs/{run['id']}/cancel").status_code == 409


def test_every_route_but_health_needs_a_token(lab):
    for path, methods in lab.http.get("/openapi.json").json()["paths"].items():
        for method in methods:
            for header in ("", "Bearer wrong"):
                url = re.sub(r"\{.*\}", "1", path)
                response = lab.http.request(method, url, headers={"Authorization": header})
                assert response.status_code == (200 if path == "/healthz" else 401)


def test_the_token_is_private_and_stored_only_as_a_hash(lab):
    assert stat.S_IMODE((lab.data / "token").stat().st_mode) == 0o600
    with connect(lab.addresses[DATABASE_URL], pooled=False)() as session:
        assert lab.token not in str(session.execute(select(Token.__table__)).all())
    assert not any(lab.token in log.read_text() for log in (lab.data / "logs").iterdir())


def test_the_migrations_give_the_schema_that_the_code_uses(lab):
    with make_engine(lab.addresses[DATABASE_URL], pooled=False).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "detail"),
    [
        ("POST", "studies", b'{"attack": "x", "victim": "y"}', 422, "unknown attack"),
        ("POST", "studies", b"\xff\x00{", 422, "not a text file"),
        ("POST", "studies", b"", 422, "empty"),
        ("POST", "studies", b"workload: {program: /bin/sh}", 422, "is a path"),
        ("POST", "studies", b"workload: {program: " + b"a" * 64 + b"}", 422, "no file with"),
        ("POST", "studies", b"experiments: [{workload: context-switch}, 3]", 422, "mapping"),
        ("POST", "studies", b" " * 5_000_000, 413, "at most"),
        ("GET", "runs/nothing", None, 404, "no run"),
        ("GET", "runs?limit=0", None, 422, "limit"),
        ("GET", "runs?cursor=99999999999999999999", None, 422, "cursor"),
        ("DELETE", "runs", None, 405, ""),
    ],
    ids=range(11),
)
def test_a_bad_request_gets_a_problem_and_stores_nothing(lab, method, path, body, status, detail):
    def stored():
        return [run["id"] for run in lab.http.get("/api/v1/runs").json()["items"]]

    before = stored()
    response = lab.http.request(method, f"/api/v1/{path}", content=body)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert detail in response.json()["detail"] and stored() == before


def test_an_upload_that_is_no_program_is_refused_when_a_spec_runs_it(lab):
    uploaded = lab.http.post("/api/v1/programs", content=b"junk").json()["hash"]
    assert lab.http.post("/api/v1/programs", files={"file": b"junk"}).json()["hash"] == uploaded
    response = lab.http.post("/api/v1/studies", json={"workload": {"program": uploaded}})
    assert response.status_code == 422 and "not an ELF" in response.text


def test_an_idempotency_key_queues_once_and_pages_hold_each_run_once(lab):
    def post(spec):
        return lab.http.post("/api/v1/studies", json=spec, headers={"Idempotency-Key": "k"})

    spec = QUICK | {"name": "'; DROP TABLE runs; -- 🙂", "sweep": {"seed": [1, 2, 3]}}
    study = post(spec).json()
    assert post(spec).json() == study and post(QUICK).status_code == 409
    query = {"study": study["id"], "limit": 2}
    first = lab.http.get("/api/v1/runs", params=query).json()
    last = lab.http.get("/api/v1/runs", params=query | {"cursor": first["next"]}).json()
    assert [{"id": r["id"], "name": r["name"]} for r in first["items"] + last["items"]] == study[
        "runs"
    ][::-1]
    assert last["next"] is None and study["runs"][0]["name"].startswith(spec["name"])
