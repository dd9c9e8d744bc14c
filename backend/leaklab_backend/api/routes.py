import uuid
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import BaseModel, ConfigDict
from starlette.datastructures import UploadFile

from leaklab import files
from leaklab.catalogue.listing import Listing, listing
from leaklab.errors import BadInput
from leaklab.result import Result
from leaklab.spec import document, parse_study
from leaklab_backend.api.dependencies import Scheduling, body_of_at_most, form_in, require_token
from leaklab_backend.api.problems import MEDIA_TYPE, Problem
from leaklab_backend.store import runs
from leaklab_backend.store.tables import Run, State
from leaklab_backend.store.uploads import store_upload, uploaded_files

PROBLEM = {
    "description": "A problem",
    "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
}

router = APIRouter(
    prefix="/api/v1", dependencies=[Depends(require_token)], responses={"4XX": PROBLEM}
)


class RunStatus(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: uuid.UUID
    study_id: uuid.UUID
    name: str
    state: State
    stage: str
    progress: float
    attempts: int
    spec: dict[str, Any]
    result: Result | None
    error: str | None
    exit_status: int | None  # For a failed run, what `leaklab run` would have exited with.
    created: datetime
    started: datetime | None
    finished: datetime | None


class Page(BaseModel):
    items: list[RunStatus]
    next: str | None


class AcceptedRun(BaseModel):
    id: uuid.UUID
    name: str


class Accepted(BaseModel):
    id: uuid.UUID
    runs: list[AcceptedRun]


class Uploaded(BaseModel):
    hash: str
    size: int


def _accepted(added: list[Run]) -> Accepted:
    return Accepted(id=added[0].study_id, runs=[AcceptedRun(id=r.id, name=r.name) for r in added])


def _body(*media_types: str, **schema: str) -> dict[str, Any]:
    content = {media_type: {"schema": schema} for media_type in media_types}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/studies",
    status_code=202,
    openapi_extra=_body("application/json", "application/yaml", type="object"),
)
def submit_study(
    scheduler: Scheduling,
    body: Annotated[bytes, Depends(body_of_at_most(document.MOST_BYTES))],
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Accepted:
    """Queues a spec or a study, given as JSON or YAML."""
    study = parse_study(body, "spec", uploaded_files(scheduler.database))
    return _accepted(scheduler.submit(study, idempotency_key or None))


async def _upload(
    request: Request, body: Annotated[bytes, Depends(body_of_at_most(files.MOST_BYTES))]
) -> bytes:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return body
    for part in (await form_in(request, body, most_files=1)).values():
        if isinstance(part, UploadFile):
            return await part.read()
    raise BadInput("the form holds no file")


@router.post(
    "/programs",
    status_code=201,
    openapi_extra=_body("application/octet-stream", type="string", format="binary"),
)
def upload_program(scheduler: Scheduling, data: Annotated[bytes, Depends(_upload)]) -> Uploaded:
    """Stores an ELF or an input file, for specs to name by its hash."""
    with scheduler.database.begin() as session:
        return Uploaded(hash=store_upload(session, data), size=len(data))


@router.get("/runs")
def list_runs(
    scheduler: Scheduling,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    cursor: Annotated[int | None, Query(ge=0, lt=2**63, description="A page's `next`")] = None,
    state: State | None = None,
    study: uuid.UUID | None = None,
) -> Page:
    """Newest first."""
    with scheduler.database() as session:
        found, following = runs.page_of_runs(session, limit, cursor, state, study)
    items = [RunStatus.model_validate(run) for run in found]
    return Page(items=items, next=None if following is None else str(following))


@router.get("/runs/{run_id}")
def get_run(scheduler: Scheduling, run_id: str) -> RunStatus:
    with scheduler.database() as session:
        return RunStatus.model_validate(runs.get_run(session, run_id))


@router.post("/runs/{run_id}/cancel")
def cancel_run(scheduler: Scheduling, run_id: str) -> RunStatus:
    with scheduler.database.begin() as session:
        return RunStatus.model_validate(runs.cancel_run(session, run_id))


@router.post("/runs/{run_id}/rerun", status_code=202)
def rerun(scheduler: Scheduling, run_id: str) -> Accepted:
    """Queues the same spec as a new study."""
    return _accepted(scheduler.rerun(run_id))


@router.get(
    "/runs/{run_id}/bundle",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def get_bundle(scheduler: Scheduling, run_id: str) -> Response:
    """The archive that `leaklab rerun` takes."""
    with scheduler.database() as session:
        run = runs.get_run(session, run_id)
        bundle = runs.get_artifact(session, run, "bundle")
    disposition = {"Content-Disposition": f'attachment; filename="leaklab-{run.id}.zip"'}
    return Response(bundle, media_type="application/zip", headers=disposition)


@router.get("/catalogue")
def get_catalogue() -> Listing:
    return listing()
