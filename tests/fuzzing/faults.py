"""Runs a target so that a fault which the product catches and logs still counts as one."""

import logging


class _Caught(logging.Handler):
    def __init__(self):
        super().__init__()
        self.errors = []

    def emit(self, record):
        record.getMessage()
        if record.exc_info:
            self.errors.append(record.exc_info[1])


def check(target, data):
    caught = _Caught()
    logging.getLogger("anetpy").addHandler(caught)
    try:
        target.run(data)
    finally:
        logging.getLogger("anetpy").removeHandler(caught)
    if caught.errors:
        raise caught.errors[0]
