"""Every error becomes an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from psycopg.errors import DiskFull
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from leaklab.errors import BadInput
from leaklab_backend.store.errors import Conflict, Forbidden, NotFound

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


DESCRIBED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "A problem",
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def explain(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    """The status, the message and the headers for an error."""
    match error:
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case RequestValidationError():
            first = error.errors()[0]
            return 422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}", None
        case NotFound():
            return 404, str(error), None
        case Forbidden():
            return 403, str(error), None
        case Conflict():
            return 409, str(error), None
        case BadInput():
            return 422, str(error), None
        case OperationalError(orig=DiskFull()):
            return 507, "the database's disk is full; prune it, or give it more room", None
        case OperationalError():
            return 503, "the database does not answer; try again shortly", None
    return 500, "an unexpected error, which is in the server's log", None


def problem_response(_request: Request, error: Exception) -> JSONResponse:
    status, detail, headers = explain(error)
    detail = detail.encode(errors="replace").decode()  # It may quote half a character.
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)


EXPLAINED = (HTTPException, RequestValidationError, BadInput, OperationalError, Exception)


def handle_problems(app: FastAPI) -> None:
    for kind in EXPLAINED:
        app.add_exception_handler(kind, problem_response)
