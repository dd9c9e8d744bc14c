"""Signing in to the dashboard with a token, which the browser then keeps in a cookie."""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.datastructures import FormData

from leaklab.spec.document import MOST_BYTES
from leaklab_backend.api.dependencies import Bearer, Scheduling, body_of_at_most, form_in
from leaklab_backend.store.tokens import is_valid


class SignInNeeded(Exception):
    pass


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, and one host may run several labs."""
    return f"leaklab_{request.url.port or 0}"


def _form_key(request: Request, scheduler: Scheduling, bearer: Bearer) -> str:
    token = bearer.credentials if bearer else request.cookies.get(cookie_name(request), "")
    with scheduler.database() as session:
        if not is_valid(session, token):
            raise SignInNeeded
    return hmac.new(token.encode(), b"forms", "sha256").hexdigest()


# Asking for it requires a signed-in user. Every form carries it, and no other site can know it.
FormKey = Annotated[str, Depends(_form_key)]


async def _form(
    request: Request, body: Annotated[bytes, Depends(body_of_at_most(MOST_BYTES))]
) -> FormData:
    return await form_in(request, body, most_files=0)


AnyForm = Annotated[FormData, Depends(_form)]


def _own_form(key: FormKey, form: AnyForm) -> FormData:
    if not hmac.compare_digest(str(form.get("key", "")).encode(), key.encode()):
        raise HTTPException(403, "this form did not come from the dashboard; reload the page")
    return form


OwnForm = Annotated[FormData, Depends(_own_form)]
