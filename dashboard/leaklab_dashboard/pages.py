from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from leaklab.catalogue.listing import listing
from leaklab.errors import BadInput
from leaklab.result import Result
from leaklab_backend.api import routes
from leaklab_backend.api.dependencies import Scheduling
from leaklab_backend.scheduling import Scheduler
from leaklab_backend.store import runs
from leaklab_backend.store.tokens import is_valid
from leaklab_backend.store.uploads import uploaded_files
from leaklab_backend.store.workers import live_workers
from leaklab_dashboard.figures import charts
from leaklab_dashboard.form import study_from
from leaklab_dashboard.sign_in import AnyForm, FormKey, OwnForm, cookie_name
from leaklab_dashboard.templating import ASSETS, templates

PAGE_SIZE = 25
# Plotly sets styles inline, and draws heatmaps as images that it makes itself.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'"
)

Cursor = Annotated[int | None, Query(ge=0, lt=2**63)]

router = APIRouter(include_in_schema=False)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    html = templates.get_template(template).render({"key": None} | values)
    return HTMLResponse(
        html, status, {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"}
    )


def _go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


@router.get("/static/{name}")
def asset(name: str) -> FileResponse:
    if name not in ASSETS:
        raise HTTPException(404)
    return FileResponse(ASSETS[name])


@router.get("/login")
def login_page() -> Response:
    return page("login.html", error=None, destination="/")


@router.post("/login")
def login(request: Request, scheduler: Scheduling, form: AnyForm) -> Response:
    token, destination = str(form.get("token", "")).strip(), str(form.get("destination", ""))
    if not destination.startswith("/runs/"):
        destination = "/"
    with scheduler.database() as session:
        if not is_valid(session, token):
            return page(
                "login.html", 401, error="That token is not valid.", destination=destination
            )
    response = _go_to(destination)
    secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(request), token, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/logout")
def logout(request: Request, _form: OwnForm) -> Response:
    response = _go_to("/login")
    response.delete_cookie(cookie_name(request))
    return response


def _home(
    scheduler: Scheduler, key: str, cursor: int | None, form: FormData, error: str | None
) -> Response:
    with scheduler.database() as session:
        workers = len(live_workers(session))
    listed = routes.list_runs(scheduler, PAGE_SIZE, cursor)
    values = {"catalogue": listing(), "runs": listed, "workers": workers, "form": form}
    return page("home.html", 422 if error else 200, key=key, error=error, **values)


@router.get("/")
def home(scheduler: Scheduling, key: FormKey, cursor: Cursor = None) -> Response:
    return _home(scheduler, key, cursor, FormData(), None)


@router.post("/")
def queue(scheduler: Scheduling, key: FormKey, form: OwnForm) -> Response:
    try:
        added = scheduler.submit(study_from(form, uploaded_files(scheduler.database)))
    except BadInput as error:
        return _home(scheduler, key, None, form, str(error))
    return _go_to(f"/runs/{added[0].id}" if len(added) == 1 else "/")


@router.get("/runs/{run_id}")
def run_page(scheduler: Scheduling, key: FormKey, run_id: str) -> Response:
    with scheduler.database() as session:
        run = runs.get_run(session, run_id)
        result = Result.model_validate(run.result) if run.result else None
        drawn = charts(result, runs.get_views(session, run)) if result else []
        served = any(run.target in worker.offers["targets"] for worker in live_workers(session))
    return page("run.html", key=key, run=run, result=result, charts=drawn, served=served)


@router.post("/runs/{run_id}/cancel")
def cancel(scheduler: Scheduling, _form: OwnForm, run_id: str) -> Response:
    return _go_to(f"/runs/{routes.cancel_run(scheduler, run_id).id}")


@router.post("/runs/{run_id}/rerun")
def rerun(scheduler: Scheduling, _form: OwnForm, run_id: str) -> Response:
    return _go_to(f"/runs/{scheduler.rerun(run_id)[0].id}")


@router.get("/runs/{run_id}/bundle")
def bundle(scheduler: Scheduling, _key: FormKey, run_id: str) -> Response:
    return routes.get_bundle(scheduler, run_id)
