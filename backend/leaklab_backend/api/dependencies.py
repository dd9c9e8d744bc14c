"""What routes ask for: the scheduler, a valid token, a body of bounded size."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import FormData

from leaklab_backend.scheduling import Scheduler
from leaklab_backend.store.tokens import is_valid


def _scheduler(request: Request) -> Scheduler:
    scheduler: Scheduler = request.app.state.scheduler
    return scheduler


Scheduling = Annotated[Scheduler, Depends(_scheduler)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def require_token(scheduler: Scheduling, given: Bearer) -> None:
    with scheduler.database() as session:
        if given and is_valid(session, given.credentials):
            return
    raise HTTPException(
        401, "send a valid token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
    )


def body_of_at_most(limit: int) -> Callable[[Request], Awaitable[bytes]]:
    async def read(request: Request) -> bytes:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"the body may hold at most {limit:,} bytes")
        return bytes(body)

    return read


async def form_in(request: Request, body: bytes, most_files: int) -> FormData:
    """Parses a body that has been read already, and so is known to be of bounded size."""

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return await Request(request.scope, replay).form(max_files=most_files)
