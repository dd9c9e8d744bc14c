import base64
import hashlib
from collections.abc import Sequence
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ValidationError

from leaklab_backend.api.runs import PageWanted
from leaklab_backend.store.tables import Run
from leaklab_dashboard.templating import asset, templates

# The sign-in page holds its script, because static files need a token like all else.
LOGIN_SCRIPT = base64.b64encode(hashlib.sha256(asset("login.js").encode()).digest()).decode()
# Plotly sets styles inline, and draws heatmaps as images that it makes itself.
POLICY = (
    f"default-src 'self'; script-src 'self' 'sha256-{LOGIN_SCRIPT}'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'"
)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    html = templates.get_template(template).render({"user": None} | values)
    headers = {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(html.encode(errors="replace"), status, headers)


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def go_to_runs(added: Sequence[Run]) -> RedirectResponse:
    return go_to(f"/runs/{added[0].id}" if len(added) == 1 else f"/runs?study={added[0].study_id}")


def filter_in(request: Request) -> PageWanted:
    """A form sends its empty fields too, which mean no filter."""
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return PageWanted.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
