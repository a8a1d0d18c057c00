"""The unittest hook: it listens to the result object of a TextTestRunner."""

import os
import sys
import traceback

from _runassay_report import Report, nested

_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "unexpected",
}


def _identify(test):
    """A test's file and path, and its flags in the report."""
    kind = type(test)
    if hasattr(test, "_dt_test"):
        return test._dt_test.filename, [test._dt_test.name], {"inline": True}
    if kind.__module__ == "unittest.loader":  # A module that failed to import, or skipped itself.
        return None, [test._testMethodName], {"suite": True}
    if not hasattr(test, "_testMethodName"):  # setUpClass or setUpModule.
        return None, [str(test)], {"suite": True}
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file and os.path.abspath(file), [kind.__name__, test._testMethodName], {}


def _listen(result, report):
    current = {}

    def record(test, status, message=None):
        file, path, flags = _identify(test)
        report.test(file, path, status, message, **flags)

    def note(test, status, detail=None):
        message = "".join(traceback.format_exception_only(*detail[:2])) if isinstance(detail, tuple) else None
        if not current:
            record(test, status, message)
        elif current.get("status") != "failed" and (status != "passed" or "status" not in current):
            current.update(status=status, message=message)

    def start(test):
        current.update(test=test)
        record(test, "running")

    def stop(test):
        if current:
            record(test, current.get("status", "skipped"), current.get("message"))
        current.clear()

    def follow(name, listener):
        original = getattr(result, name)

        def method(*args, **kwargs):
            listener(*args)
            return original(*args, **kwargs)

        setattr(result, name, method)

    for name, status in _STATUSES.items():
        follow(name, lambda test, detail=None, status=status: note(test, status, detail))
    follow("addSubTest", lambda test, _subtest, error: error and note(test, "failed", error))
    follow("startTest", start)
    follow("stopTest", stop)


def hook(module):
    run = module.TextTestRunner.run

    def hooked_run(self, test):
        if nested():
            return run(self, test)
        from _runassay_planted import plant

        report = Report("unittest")
        make_result = self._makeResult

        def make_heard_result():
            result = make_result()
            _listen(result, report)
            return result

        self._makeResult = make_heard_result
        self.failfast = False
        result = run(self, test)
        del self._makeResult
        plant(report)
        report.close()
        return result

    module.TextTestRunner.run = hooked_run
