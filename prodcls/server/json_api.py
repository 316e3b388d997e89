"""Requests in JSON, and errors as `{"error": ...}`."""

import json
from collections.abc import Sequence
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute

from prodcls.errors import UserError

MOST_BYTES = 16 * 2**20


def json_app(routes: Sequence[BaseRoute]) -> Starlette:
    """Returns an app in which a `UserError` is a bad request."""
    known = (HTTPException, UserError, OSError, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(known, _error_response))


async def _error_response(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 500 if isinstance(error, OSError) else 400)


async def read_object(request: Request) -> dict[str, Any]:
    """Returns the request's JSON object, and stops reading one that is too large."""
    too_large = HTTPException(413, f"A request may have at most {MOST_BYTES // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    try:
        content = json.loads(body)
        json.dumps(content, ensure_ascii=False).encode()  # JSON can spell half a character.
    except (ValueError, RecursionError) as error:
        raise UserError(f"The request is not valid JSON: {str(error)[:200]}") from None
    if not isinstance(content, dict):
        raise UserError("The request must be a JSON object.")
    return content
