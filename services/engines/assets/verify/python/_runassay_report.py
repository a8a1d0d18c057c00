"""What the Python hooks share: the report file, and the claim on this process."""

import os
import time
from json import dumps

_INSIDE = "RUNASSAY_INSIDE"


def nested():
    """Whether a test started this runner, so that it is not part of the suite."""
    return _INSIDE in os.environ


class Report:
    """The records are those of `runners/hooked.ts`. It keeps its own descriptor, as tests replace `open`."""

    def __init__(self, runner):
        with open(os.path.join(os.path.dirname(__file__), "..", "reports-folder"), encoding="utf-8") as file:
            folder = file.read().strip()
        name = "%d-%d.%s.report" % (time.time() * 1000, os.getpid(), runner)
        self._file = open(os.path.join(folder, name), "ab", buffering=0)
        self._claimed = not nested()
        os.environ[_INSIDE] = "1"
        self.test(None, [], "running")

    def _write(self, **record):
        self._file.write((dumps({key: value for key, value in record.items() if value is not None}) + "\n").encode())

    def test(self, file, path, status, message=None, **flags):
        self._write(file=file, path=path, status=status, message=message and message[-2000:], **flags)

    def check(self, check, file=None):
        self._write(check=check, file=file)

    def close(self):
        self.test(None, [], "done")
        self._file.close()
        if self._claimed:
            os.environ.pop(_INSIDE, None)
