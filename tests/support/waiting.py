"""Waits, on the real clock, for what real servers do in the background."""

import time


def eventually(observe, seconds=60, what="a condition", interval=0.05):
    """The first true answer of `observe`."""
    deadline = time.monotonic() + seconds
    while not (answer := observe()):
        assert time.monotonic() < deadline, f"timed out after {seconds} s waiting for {what}"
        time.sleep(interval)
    return answer
