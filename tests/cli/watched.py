"""Run petid command lines in one process, and note what each imported and tried to reach."""

import json
import shlex
import sys
from pathlib import Path

reached = []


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


def run(line):
    from petid.cli import main

    try:
        main(shlex.split(line))
    except SystemExit as ending:
        return {"code": ending.code, "modules": sorted(sys.modules), "reached": reached[:]}


if __name__ == "__main__":
    sys.addaudithook(guard)
    Path("watched.json").write_text(json.dumps({line: run(line) for line in sys.argv[1:]}))
