"""Starts `serve` or `review` on loopback, and calls it."""

import contextlib
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request

from tests.helpers import words

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def running(command, **flags):
    """Yields the process, and the address that it printed."""
    arguments = [sys.executable, "-m", "prodcls", *words(command, port=0, **flags)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def request(url, body=None, **headers):
    """Returns the status and the JSON of the response."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        with _DIRECT.open(urllib.request.Request(url, data, headers), timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)
