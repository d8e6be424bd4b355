"""What is switched on when, and the daemon's commands."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from time import monotonic

from . import coverage, link, probes, recorder, requests, started
from .boot import settings, sleep, start_new_thread
from .context import Served
from .evaluate import evaluate
from .hooks import Json
from .logs import watch_logs
from .outgoing import watch_outgoing
from .sql import watch_sql
from .values import error_text

#: How long a flush waits for a response to end. A stream may never.
FLUSH_WAIT_SECONDS = 0.2

_is_started = _serves = _is_linked = False


def start() -> None:
    global _is_started, _is_linked
    if _is_linked:
        return
    _is_linked = True
    if not _is_started:
        _is_started = True
        for watch in (watch_logs, watch_outgoing, watch_sql, requests.watch_thread_pools):
            with suppress(Exception):
                watch()
        os.register_at_fork(after_in_child=_forked)
    # The orders may have changed since the program began, and a request may be waiting.
    with open(settings["path"], encoding="utf-8") as file:
        requests.follow(json.load(file))
    link.listen(_obey, requests.stop)
    with suppress(Exception):
        coverage.start()


def serve() -> None:
    """The program has turned out to be a server."""
    global _serves
    start()
    if not _serves:
        _serves = True
        link.send_now({"type": "status", "serves": True})


def _forked() -> None:
    """A worker of gunicorn's links up at its first request. One of `multiprocessing` has no need to."""
    global _is_linked, _serves
    _is_linked = _serves = False
    requests.open_requests.clear()
    probes.forget_statuses()


def _obey(command: Json) -> None:
    def reply(answer: Json) -> None:
        link.send_now({"type": "reply", "id": command["id"], **answer})

    try:
        if command["type"] == "eval":
            start_new_thread(lambda: reply(evaluate(command["code"], command["timeoutMs"] / 1000)), ())
            return
        if command["type"] == "coverage":
            is_seen = coverage.report()
            if command["renew"]:
                started.renew()
            reply({"result": is_seen})
            return
        if command["type"] == "profile":
            from . import profile

            if "path" in command:
                profile.end(command["path"])
                reply({"result": True})
                return
            profile.start()
        elif command["type"] == "orders":
            requests.follow(command)
        else:
            _flush(command.get("traces"))
        reply({})
    except Exception as error:
        reply({"error": error_text(error)})


def _flush(traces: list[str] | None) -> None:
    def unfinished() -> list[Served]:
        """An ASGI app has sent its response a moment before it returns."""
        waiting = list(requests.open_requests)
        return [one for one in waiting if (one.status is not None if traces is None else one.trace in traces)]

    deadline = monotonic() + FLUSH_WAIT_SECONDS
    while unfinished() and monotonic() < deadline:
        sleep(0.005)
    for request in unfinished():
        requests.report(request)
    for recording in list(recorder.recordings.values()):
        request = recording.request
        if request not in requests.open_requests and (traces is None or request.trace in traces):
            recorder.drain(request, everything=True)
