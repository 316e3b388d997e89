"""Serves the review page, and its calls to those who have the token."""

import contextlib
import html
import inspect
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from prodcls.errors import UserError
from prodcls.server.json_api import json_app, read_object
from prodcls.server.listening import address_of, run_app
from prodcls.server.review_calls import ReviewCalls
from prodcls.workflows.reviewing import Review

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def review_app(review: Review, token: str) -> Starlette:
    """The page's files hold nothing of the shop's. All else is `POST /api/NAME`, with the token."""
    calls = ReviewCalls(review)
    files = {
        file.name: file.read_bytes() for file in (resources.files(__package__) / "page").iterdir()
    }

    async def page(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], 200, _HEADERS, _MEDIA_TYPES[Path(name).suffix])

    async def call(request: Request) -> JSONResponse:
        given = request.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {token}".encode()):
            raise HTTPException(401, "Open the whole address that `prodcls review` printed.")
        if request.path_params["name"] not in calls.NAMES:
            raise HTTPException(404)
        method = getattr(calls, request.path_params["name"])
        arguments = await read_object(request)
        try:
            inspect.signature(method).bind(**arguments)
        except TypeError as error:
            raise UserError(f"The request is malformed: {error}.") from None
        return JSONResponse(await run_in_threadpool(method, **arguments), headers=_HEADERS)

    return json_app(
        [Route("/", page), Route("/{name}", page), Route("/api/{name}", call, methods=["POST"])]
    )


def run_review_page(review: Review, listener: socket.socket, opens_browser: bool) -> None:
    """Serves the page until the process is told to stop."""
    token = secrets.token_urlsafe(24)
    # A browser keeps what follows the # to itself, so the token reaches no log or other site.
    url = f"{address_of(listener)}/#{token}"
    app = review_app(review, token)
    print(f"Review page: {url}\nEach answer is saved at once. Ctrl+C stops.", flush=True)
    with _opened(url) if opens_browser and sys.stdout.isatty() else contextlib.nullcontext():
        try:
            run_app(app, listener)
        finally:
            review.predictor.store_learned()


@contextlib.contextmanager
def _opened(url: str) -> Iterator[None]:
    """Goes through a private file, since other users could read a browser's command line."""
    with tempfile.NamedTemporaryFile("w", prefix="prodcls_", suffix=".html") as file:
        file.write(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">')
        file.flush()
        # A browser that runs in the terminal would not return.
        threading.Thread(
            target=webbrowser.open, args=[Path(file.name).as_uri()], daemon=True
        ).start()
        yield
