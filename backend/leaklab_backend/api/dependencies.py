"""What routes ask for: the scheduler, a token with a role, a body of bounded size."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from leaklab_backend.scheduling import Scheduler
from leaklab_backend.store.tables import Token
from leaklab_backend.store.tokens import look_up, require_role

MOST_JSON_BYTES = 64 << 10

Model = TypeVar("Model", bound=BaseModel)


async def _scheduler(request: Request) -> Scheduler:
    scheduler: Scheduler = request.app.state.scheduler
    return scheduler


Scheduling = Annotated[Scheduler, Depends(_scheduler)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def require_token(scheduler: Scheduling, given: Bearer) -> Token:
    if given:
        with scheduler.database() as session:
            if token := look_up(session, given.credentials):
                return token
    raise HTTPException(
        401, "send a valid token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
    )


Viewer = Annotated[Token, Depends(require_token)]


async def _runner(token: Viewer) -> Token:
    return require_role(token, "runner")


async def _admin(token: Viewer) -> Token:
    return require_role(token, "admin")


# Each comes before a route's body, which is then not read for a caller who would be refused.
Runner = Annotated[Token, Depends(_runner)]
Admin = Annotated[Token, Depends(_admin)]


def body_of_at_most(limit: int) -> Callable[[Request], Awaitable[bytes]]:
    async def read(request: Request) -> bytes:
        too_large = HTTPException(413, f"the body may hold at most {limit:,} bytes")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)

    return read


def json_body(model: type[Model]) -> Any:
    """FastAPI's own would read a body of any size, and before it looked at the token."""

    async def parse(body: Annotated[bytes, Depends(body_of_at_most(MOST_JSON_BYTES))]) -> Model:
        try:
            return model.model_validate_json(body)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error

    return Depends(parse)


def described_body(schema: dict[str, Any], *media_types: str) -> dict[str, Any]:
    content = {each: {"schema": schema} for each in media_types or ["application/json"]}
    return {"requestBody": {"required": True, "content": content}}


async def form_in(request: Request, body: bytes, most_files: int) -> FormData:
    """Parses a body that has been read already, and so is known to be of bounded size."""

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return await Request(request.scope, replay).form(max_files=most_files)
