"""How far a long step has come. It is logged, and the command draws it as a bar."""

import logging

log = logging.getLogger(__name__)


def report_progress(step: str, done: int, parts: int) -> None:
    if parts > 1:
        log.info("%s: %d of %d", step, done, parts, extra={"share_done": done / parts})
