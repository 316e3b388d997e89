"""TensorFlow Serving's REST protocol: a model's status, its metadata, and `:predict`."""

import asyncio
import base64
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from prodcls.data import limits
from prodcls.errors import UserError
from prodcls.server.json_api import json_app, read_object
from prodcls.workflows.serving import Columns, Service

MOST_PRODUCTS = 10_000
_VERSION = "1"
_SIGNATURE = "serving_default"


class _Batcher:
    """Predicts together all the requests that came while the last batch ran."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: list[tuple[Columns, asyncio.Future[Columns]]] = []
        self._turn = asyncio.Lock()

    async def predict(self, inputs: Columns) -> Columns:
        result: asyncio.Future[Columns] = asyncio.get_running_loop().create_future()
        self._waiting.append((inputs, result))
        async with self._turn:
            if not result.done():
                await self._run_batch()
        return result.result()

    async def _run_batch(self) -> None:
        batch = self._waiting
        self._waiting = []
        joined = {
            name: [text for own, _ in batch for text in own.get(name, [""] * len(own["name"]))]
            for name in self._service.inputs
        }
        try:
            outputs = await asyncio.to_thread(self._service.predict, joined)
        except Exception as error:  # Every request of the batch must hear of it.
            for _, result in batch:
                result.set_exception(error)
            return
        start = 0
        for inputs, result in batch:
            stop = start + len(inputs["name"])
            result.set_result({name: values[start:stop] for name, values in outputs.items()})
            start = stop

    async def follow_folder(self) -> None:
        async with self._turn:
            await asyncio.to_thread(self._service.follow_folder)


def serving_app(service: Service, model_name: str) -> Starlette:
    """Serves one model under one name, as its version 1."""
    batcher = _Batcher(service)

    def check_model(request: Request) -> None:
        asked = request.path_params
        if asked["name"] != model_name or asked.get("version", _VERSION) != _VERSION:
            raise HTTPException(404, f"There is only /v1/models/{model_name}/versions/{_VERSION}.")

    async def status(request: Request) -> JSONResponse:
        check_model(request)
        state = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        return JSONResponse({"model_version_status": [{"version": _VERSION, **state}]})

    async def metadata(request: Request) -> JSONResponse:
        check_model(request)
        await batcher.follow_folder()
        signature = {
            "inputs": {name: _tensor_info(name, False) for name in service.inputs},
            "outputs": {name: _tensor_info(name, kind) for name, kind in service.outputs.items()},
            "method_name": "tensorflow/serving/predict",
        }
        spec = {"name": model_name, "signature_name": "", "version": _VERSION}
        signatures = {"signature_def": {"signature_def": {_SIGNATURE: signature}}}
        return JSONResponse({"model_spec": spec, "metadata": signatures})

    async def predict(request: Request) -> JSONResponse:
        check_model(request)
        body = await read_object(request)
        try:
            inputs = _read_inputs(body, service.inputs)
        except UserError:  # A model that has been trained again may have other inputs.
            await batcher.follow_folder()
            inputs = _read_inputs(body, service.inputs)
        outputs = await batcher.predict(inputs)
        if "inputs" in body:
            return JSONResponse({"outputs": outputs})
        rows = zip(*outputs.values(), strict=True)
        return JSONResponse({"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]})

    routes = []
    for model in ("/v1/models/{name}", "/v1/models/{name}/versions/{version}"):
        routes.append(Route(f"{model}:predict", predict, methods=["POST"]))
        routes += [Route(f"{model}/metadata", metadata), Route(model, status)]
    return json_app(routes)


def _tensor_info(name: str, is_number: bool) -> dict[str, Any]:
    shape = {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}
    dtype = "DT_FLOAT" if is_number else "DT_STRING"
    return {"dtype": dtype, "tensor_shape": shape, "name": f"{name}:0"}


def _read_inputs(body: dict[str, Any], names: list[str]) -> Columns:
    """Takes the row format or the columnar one. As in TensorFlow Serving, every input is needed."""
    if body.get("signature_name", "") not in ("", _SIGNATURE):
        raise UserError(f"The only signature is {_SIGNATURE}.")
    if ("instances" in body) == ("inputs" in body):
        raise UserError('A request has either "instances" or "inputs".')
    objects = body["instances"] if "instances" in body else [body["inputs"]]
    if not isinstance(objects, list) or not all(
        isinstance(given, dict) and given.keys() == set(names) for given in objects
    ):
        kind = (
            '"instances" is a list of objects' if "instances" in body else '"inputs" is an object'
        )
        raise UserError(f"{kind} with exactly these keys: {', '.join(names)}.")
    columns = body.get("inputs") or {name: [row[name] for row in objects] for name in names}
    counts = {len(values) if isinstance(values, list) else 0 for values in columns.values()}
    if len(counts) > 1 or 0 in counts:
        raise UserError("Every input needs one text for each product, and one product at least.")
    if counts.pop() > MOST_PRODUCTS:
        raise HTTPException(413, f"A request may have at most {MOST_PRODUCTS:,} products.")
    return {name: [_text(value, name) for value in columns[name]] for name in names}


def _text(value: Any, name: str) -> str:
    if isinstance(value, dict) and value.keys() == {"b64"}:
        try:
            value = base64.b64decode(value["b64"], validate=True).decode(errors="replace")
        except (ValueError, TypeError):
            raise UserError(f"A value of {name} is not valid Base64.") from None
    if not isinstance(value, str):
        raise UserError(f"A value of {name} is not a string.")
    if len(value) > limits.MAX_FIELD_CHARACTERS:
        raise HTTPException(413, f"A text may have {limits.MAX_FIELD_CHARACTERS:,} characters.")
    return value
