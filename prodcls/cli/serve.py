"""Answers TensorFlow Serving's REST requests, with the inputs and outputs of `export`."""

import urllib.parse

from prodcls.cli.arguments import Arguments
from prodcls.runs.layout import RunDir
from prodcls.server.listening import address_of, listen, run_app
from prodcls.server.serving_app import serving_app
from prodcls.workflows.serving import Service


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add("model_name", "", "The NAME in /v1/models/NAME; else the folder's name.")
    arguments.add("host", "127.0.0.1", "The address to listen on. Anyone who reaches it may ask.")
    arguments.add("port", 8501, "The port; 0 takes a free one.")
    arguments.add("exact", False, "Run every member on every product in float32, which is slower.")


def run(arguments: Arguments) -> None:
    folder = RunDir(arguments.path("model_dir"))
    name = arguments["model_name"] or folder.path.resolve().name
    if "/" in name:
        raise arguments.error("--model_name cannot contain a slash")
    with listen(arguments["host"], arguments["port"]) as listener:
        service = Service(folder, arguments["exact"])
        url = f"{address_of(listener)}/v1/models/{urllib.parse.quote(name)}:predict"
        print(f"POST {url}\nInputs: {', '.join(service.inputs)}", flush=True)
        run_app(serving_app(service, name), listener)
