"""Signing in and out, and the static files."""

import re

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from leaklab_backend.api.dependencies import Scheduling
from leaklab_backend.store.tokens import look_up
from leaklab_dashboard.pages.responses import go_to, page
from leaklab_dashboard.sign_in import AnyForm, OwnForm, SignedIn, cookie_name
from leaklab_dashboard.templating import ASSETS

OWN_PATH = re.compile(r"/[a-z][!-~]*")

router = APIRouter()


@router.get("/static/{name}")
def static_file(_user: SignedIn, name: str) -> FileResponse:
    if name not in ASSETS:
        raise HTTPException(404)
    return FileResponse(ASSETS[name])


@router.get("/login")
def login_page() -> Response:
    return page("login.html", error=None, destination="/")


@router.post("/login")
def login(request: Request, scheduler: Scheduling, form: AnyForm) -> Response:
    token, destination = str(form.get("token", "")).strip(), str(form.get("destination", ""))
    if not OWN_PATH.fullmatch(destination):
        destination = "/"
    with scheduler.database() as session:
        if not look_up(session, token):
            error = "That token is not valid."
            return page("login.html", 401, error=error, destination=destination)
    response = go_to(destination)
    secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(request), token, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/logout")
def logout(request: Request, _form: OwnForm) -> Response:
    response = go_to("/login")
    response.delete_cookie(cookie_name(request))
    return response
