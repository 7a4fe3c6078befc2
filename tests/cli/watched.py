"""Run petid command lines in one process, and note what each imported and tried to reach."""

import _thread
import json
import shlex
import signal
import sys
import threading
import time
from http.client import HTTPConnection
from pathlib import Path

reached, pages = [], []


def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        reached.append(str(host))
        raise ConnectionRefusedError("only loopback may be reached")


def visit_then_stop(port):
    """Load the app's page, as soon as it is served, then press Ctrl-C."""
    while True:
        try:
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/")
            pages.append(connection.getresponse().status)
            return _thread.interrupt_main()
        except ConnectionError:
            time.sleep(0.2)


def run(line):
    from petid.cli import main

    if line.startswith("ui --port "):
        threading.Thread(target=visit_then_stop, args=[int(line.split()[2])], daemon=True).start()
    try:
        main(shlex.split(line))
    except SystemExit as ending:
        seen = {"modules": sorted(sys.modules), "reached": reached[:], "pages": pages[:]}
        return {"code": ending.code, **seen}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    sys.addaudithook(guard)
    Path("watched.json").write_text(json.dumps({line: run(line) for line in sys.argv[1:]}))
