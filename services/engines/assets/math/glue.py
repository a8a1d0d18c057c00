"""Answers each line of JSON on standard input with one on standard output."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def refuse_network(event: str, _arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        raise PermissionError("computing uses no network")


def end_with(parent: int) -> None:
    """A closed input ends an idle process. This ends a busy one whose parent was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def serve(answer: Callable[[Json], Json]) -> None:
    sys.addaudithook(refuse_network)
    sys.set_int_max_str_digits(0)
    threading.Thread(target=end_with, args=(os.getppid(),), daemon=True).start()
    # Whatever a library prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            reply = json.dumps({"value": answer(json.loads(line))}, allow_nan=False)
        except Exception as error:  # noqa: BLE001 - one request's failure is its reply
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"[:2000]})
        print(reply, file=replies, flush=True)
