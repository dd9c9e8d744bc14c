"""A client of the REST API."""

import os
import time
import uuid
from collections.abc import Callable
from typing import Any

import httpx

from leaklab.errors import BadInput, RunFailed
from leaklab.result import Result

DEFAULT_URL = "http://127.0.0.1:8000"
POLL_SECONDS = 0.2
PATIENCE_SECONDS = 60  # With a server that has answered before, and may be restarting.


class Client:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """By default at LEAKLAB_URL, with LEAKLAB_TOKEN."""
        self.url = (url or os.environ.get("LEAKLAB_URL") or DEFAULT_URL).strip().rstrip("/")
        token = (token or os.environ.get("LEAKLAB_TOKEN", "")).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise BadInput("set LEAKLAB_TOKEN; `leaklab up` writes one to its data folder")
        try:
            address = httpx.URL(f"{self.url}/api/v1/")
        except httpx.InvalidURL as error:
            raise BadInput(f"LEAKLAB_URL is not an address: {error}") from error
        if address.scheme not in ("http", "https"):
            raise BadInput(f"LEAKLAB_URL should look like {DEFAULT_URL}")
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
        )
        self._has_answered = False

    def upload(self, data: bytes) -> str:
        return str(self._request("POST", "programs", content=data).json()["hash"])

    def submit(self, study: dict[str, Any]) -> dict[str, Any]:
        """Queues a spec or study, once, even if the request must be repeated."""
        once = {"Idempotency-Key": str(uuid.uuid4())}
        return dict(self._request("POST", "studies", json=study, headers=once).json())

    def run(self, run_id: str) -> dict[str, Any]:
        return dict(self._request("GET", f"runs/{run_id}").json())

    def bundle(self, run_id: str) -> bytes:
        return self._request("GET", f"runs/{run_id}/bundle").content

    def wait(
        self, run_id: str, progress: Callable[[str, float], None] = lambda stage, done: None
    ) -> Result:
        while (run := self.run(run_id))["state"] in ("queued", "running"):
            progress(run["stage"] if run["state"] == "running" else "queued", run["progress"])
            time.sleep(POLL_SECONDS)
        if run["state"] == "done":
            return Result.model_validate(run["result"])
        kind = BadInput if run["exit_status"] == BadInput.exit_status else RunFailed
        raise kind(f"{run['name']}: {run['error'] if run['state'] == 'failed' else 'cancelled'}")

    def _request(self, method: str, path: str, **details: Any) -> httpx.Response:
        deadline = time.monotonic() + PATIENCE_SECONDS * self._has_answered
        while True:
            try:
                response = self._http.request(method, path, **details)
                if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                    break
                cause = _detail(response)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
            if time.monotonic() > deadline:
                raise RunFailed(f"cannot reach leaklab at {self.url}: {cause}")
            time.sleep(1)
        self._has_answered = True
        if not response.is_success:
            raise (BadInput if response.is_client_error else RunFailed)(_detail(response))
        if response.headers.get("content-type") not in ("application/json", "application/zip"):
            raise RunFailed(f"the server at {self.url} is not leaklab")
        return response


def _detail(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return f"the server answered {response.status_code} {response.reason_phrase}"
