"""Ctrl-C, as a user presses it."""

import signal
import threading
import time
from contextlib import contextmanager

import pytest

# Counted in processor time, so that a busy machine does not matter.
SECONDS_TO_STOP = 5


@contextmanager
def stopped_by_ctrl_c():
    """Interrupts its block, which must hold work for minutes.

    Python raises KeyboardInterrupt even after a call that ignored the signal and ran to its end.
    So the exception alone proves nothing, and the work must also have been cut short.
    """
    pressed_at = []

    def press():
        pressed_at.append(time.process_time())
        signal.raise_signal(signal.SIGINT)

    # The timer's thread can only run if the call has released the GIL.
    timer = threading.Timer(0.3, press)
    started_at = time.process_time()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
    assert pressed_at
    assert time.process_time() - started_at < SECONDS_TO_STOP
