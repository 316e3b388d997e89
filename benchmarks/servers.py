"""How quickly the review page and `serve` respond, over HTTP on loopback."""

import argparse
import contextlib
import http.client
import itertools
import json
import re
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks import common
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_unlabelled
from prodcls.data.columns import Columns

CLIENTS = 16
ANSWERS = 100


@contextlib.contextmanager
def running(command: str, **flags: object) -> Iterator[tuple[psutil.Process, str]]:
    words = [command, "--port=0", *(f"--{name}={value}" for name, value in flags.items())]
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "prodcls", *words], stdout=subprocess.PIPE
    ) as process:
        try:
            url = re.findall(r"http://\S+", process.stdout.readline().decode())[0]
            print(f"`{command}` started in {time.perf_counter() - started:.1f} s")
            yield psutil.Process(process.pid), url
        finally:
            process.kill()


class Client:
    def __init__(self, url: str) -> None:
        self.url = urllib.parse.urlsplit(url)
        self._connection = http.client.HTTPConnection(self.url.netloc)

    def post(self, path: str, body: object) -> dict:
        headers = {"Authorization": f"Bearer {self.url.fragment}"}
        self._connection.request("POST", path, json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        content = json.load(response)
        if response.status != 200:
            raise SystemExit(f"{response.status}: {content}")
        return content


def percentiles(seconds: list[float]) -> str:
    median, high = 1000 * np.percentile(seconds, [50, 95])
    return (
        f"median {median:.1f} ms, 95th percentile {high:.1f} ms, worst {1000 * max(seconds):.0f} ms"
    )


def page(flags: argparse.Namespace) -> None:
    """Accepts the first candidate of each question, as the page does, and takes it all back."""
    with running("review", model_dir=flags.model_dir, input=flags.input) as (process, url):
        client = Client(url)
        question = client.post("/api/question", {})
        seconds, keys = [], []
        while "product" in question and len(keys) < ANSWERS:
            started = time.perf_counter()
            answer = {
                "rows": [question["product"]["row"]],
                "path": question["candidates"][0]["path"],
            }
            keys.append(client.post("/api/answer", answer)["undo"])
            question = client.post("/api/question", {})
            seconds.append(time.perf_counter() - started)
        print(f"{question['total']:,} products, to the next question: {percentiles(seconds)}")
        paths = [candidate["path"] for candidate in question.get("candidates", [])]
        for call, body in {
            "reasons": {"row": 0, "paths": paths},
            "products": {},
            "save": {},
        }.items():
            started = time.perf_counter()
            client.post(f"/api/{call}", body)
            print(f"{call}: {time.perf_counter() - started:.2f} s")
        print(f"Memory: {process.memory_info().rss / 1e9:.1f} GB")
        for key in reversed(keys):
            client.post("/api/undo", {"key": key})


def serve(flags: argparse.Namespace) -> None:
    products = read_unlabelled([flags.input], ReadOptions(), Columns())
    rows = itertools.cycle(products[["name", "description"]].to_dict("records"))
    with running("serve", model_dir=flags.model_dir) as (process, url):

        def ask(count: int) -> list[float]:
            client = Client(url)
            times = [time.perf_counter()]
            for _ in range(count):
                client.post(client.url.path, {"instances": [next(rows)]})
                times.append(time.perf_counter())
            return list(np.diff(times))

        print(f"One client, one product a request: {percentiles(ask(500))}")
        count = flags.requests // 10 // CLIENTS
        for tenth in range(1, 11):
            started = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                seconds = [taken for own in pool.map(ask, [count] * CLIENTS) for taken in own]
            rate = len(seconds) / (time.perf_counter() - started)
            memory = f"{process.memory_info().rss / 1e6:.0f} MB"
            print(f"{tenth * len(seconds):,}: {rate:.0f}/s, {percentiles(seconds)}, {memory}")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("part", choices=["page", "serve"])
    parser.add_argument("--model_dir", required=True)
    parser.add_argument("--input", required=True, type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    flags = parser.parse_args()
    (page if flags.part == "page" else serve)(flags)


if __name__ == "__main__":
    main()
