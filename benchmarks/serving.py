"""A `petid serve` process on loopback, for trials and timings."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import Self

import httpx

from benchmarks.postgres import free_port

_START_SECONDS = 300


class Server:
    def __init__(self, gallery: str) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._command = [
            sys.executable,
            "-m",
            "petid",
            "serve",
            "--gallery",
            gallery,
            "--port",
            str(port),
        ]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(60)

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/v1/health", trust_env=False).is_success:
                    return
            time.sleep(0.3)
        self.kill()
        raise SystemExit("a server did not start; run `petid serve` to see why")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def client(token: str, url: str = "") -> httpx.Client:
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)
