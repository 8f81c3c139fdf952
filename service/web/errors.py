"""Translates every refusal into the one error shape, once, at the edge."""

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ExceptionHandler

from hmr import errors


class BadRequest(errors.HMRError):
    code = "bad_request"


class Unauthorized(errors.HMRError):
    code = "unauthorized"


class Forbidden(errors.HMRError):
    code = "forbidden"


STATUSES: dict[type[errors.HMRError], int] = {
    errors.NotJson: 400,
    BadRequest: 400,
    Unauthorized: 401,
    Forbidden: 403,
    errors.NotFound: 404,
    errors.IndexMismatch: 409,
    errors.Conflict: 412,  # Not 409, which clients of the original take to mean "reindex".
    errors.TooLarge: 413,
    errors.BadInput: 422,
    errors.Immutable: 423,
    errors.Unavailable: 503,
    errors.DiskFull: 507,
}


def refusal(error: errors.HMRError) -> Response:
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 503)
    return _reply(status, str(error), error.code)


def _reply(status: int, detail: str, code: str) -> Response:
    return JSONResponse({"detail": detail, "code": code}, status)


async def _translate(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.HMRError):
        return refusal(error)
    if isinstance(error, ClientDisconnect):
        return refusal(errors.NotJson("The body stopped short."))
    if isinstance(error, HTTPException) and error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "")
        response = _reply(405, f"This route doesn't take {request.method}. Use {allowed}.", "wrong_method")
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, HTTPException):
        return _reply(error.status_code, f"{error.detail}. GET /openapi.json lists the routes.", "not_found")
    # Starlette raises it again afterwards, for the log.
    return _reply(500, "The daemon hit a bug. Its log says where.", "internal")


HANDLERS: dict[type[Exception], ExceptionHandler] = dict.fromkeys(
    (errors.HMRError, ClientDisconnect, HTTPException, Exception), _translate
)
