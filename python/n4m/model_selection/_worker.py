"""The main loop of a local worker process."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from n4m.model_selection._parcel import Returning


def serve(channel: int, patience: float | None) -> None:
    """Answer pickled calls on `channel` until dismissed, or idle for `patience` seconds."""
    # Ctrl-C reaches the whole process group, and is the driver's to handle. Unlike SIG_IGN, a
    # handler is not passed on to the programs that an objective runs.
    signal.signal(signal.SIGINT, lambda *_: None)
    inbox: SimpleQueue[bytes | None] = SimpleQueue()
    threading.Thread(target=_listen, args=(_claim(0), inbox), daemon=True).start()
    with open(_claim(channel), "wb") as answers, suppress(Empty):
        while (call := inbox.get(timeout=patience)) is not None:
            try:
                answer = pickle.dumps((pickle.loads(call)(), None))
            except BaseException as error:
                answer = pickle.dumps((None, Returning(error)))
            sys.stdout.flush()
            pickle.dump(answer, answers)
            answers.flush()


def _listen(descriptor: int, inbox: SimpleQueue[bytes | None]) -> None:
    """Runs beside the objective, so that the driver's death is heard at once."""
    try:
        with open(descriptor, "rb") as calls:
            while (call := pickle.load(calls)) is not None:
                inbox.put(call)
    except (EOFError, pickle.UnpicklingError):
        os._exit(1)
    inbox.put(None)


def _claim(descriptor: int) -> int:
    """Move a pipe out of the reach of the objective, and of the programs that it runs."""
    private, nothing = os.dup(descriptor), os.open(os.devnull, os.O_RDWR)
    os.dup2(2 if descriptor == 1 else nothing, descriptor)
    if hasattr(os, "register_at_fork"):
        # A fork that held the pipe open would hide this worker's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, private))
    return private
