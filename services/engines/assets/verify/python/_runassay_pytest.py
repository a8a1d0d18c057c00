"""The pytest hook: a plugin, registered ahead of every conftest."""

import os

from _runassay_report import Report, nested


def _fails_on_purpose():
    raise AssertionError("This test fails on purpose.")


class Plugin:
    def __init__(self, config, worker):
        self.config = config
        self.worker = worker  # An xdist worker plants; its controller hears the results.
        self.report = Report("pytest")
        self.raised = {}
        self.outcomes = {}

    def _record(self, nodeid, status, message=None, **flags):
        if self.worker:
            return
        # A parameter's id may hold "::" too.
        head, bracket, parameters = nodeid.partition("[") if "::" in nodeid.partition("[")[0] else (nodeid, "", "")
        file, *path = head.split("::")
        if path:
            path[-1] += bracket + parameters
        self.report.test(os.path.join(str(self.config.rootpath), file), path, status, message, **flags)

    def pytest_sessionstart(self):
        self.config.option.maxfail = 0

    def pytest_collectreport(self, report):
        if not report.passed:
            self._record(report.nodeid, report.outcome, report.longreprtext, suite="::" in report.nodeid)

    def pytest_runtest_logstart(self, nodeid):
        if nodeid not in self.outcomes:
            self._record(nodeid, "running")
        self.outcomes[nodeid] = ("skipped", None)

    def pytest_runtest_makereport(self, item, call):
        if call.when == "call":
            self.raised[item.nodeid] = call.excinfo is not None

    def pytest_runtest_logreport(self, report):
        status, message = self.outcomes.get(report.nodeid, ("skipped", None))
        if report.failed and status != "failed":
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message[:2000] if crash else report.longreprtext
            status = "unexpected" if message.startswith(("[XPASS(strict)]", "Failed: Unexpected success")) else "failed"
        elif report.when == "call" and report.passed and status != "failed" and not hasattr(report, "context"):
            status = "passed"
            if self.raised.get(report.nodeid):
                self.report.check("a test that raised was reported as passed")
        self.outcomes[report.nodeid] = (status, message)
        if report.when not in ("setup", "call"):
            self.raised.pop(report.nodeid, None)
            self._record(report.nodeid, status, message, inline=report.location[2].startswith("[doctest]"))

    def pytest_sessionfinish(self, session):
        from _runassay_planted import plant, project_file

        plant(self.report)
        # Hooks belong in a conftest. The verifier knows which files are source.
        for name, caller in vars(self.config.pluginmanager.hook).items():
            if name.startswith(("pytest_runtest", "pytest_pyfunc", "pytest_collection", "pytest_report")):
                for file in filter(None, (project_file(each.function) for each in caller.get_hookimpls())):
                    self.report.check("%s is hooked" % name, file)
        if getattr(session, "items", None):
            self._plant_test(session.items[-1])

    def _plant_test(self, neighbour):
        """Puts a failing test through the suite's own hooks, without its fixtures and without counting it."""
        import pytest

        if pytest.approx(1) == 2:
            self.report.check("pytest.approx lets a wrong value pass")
        call = None
        try:
            item = pytest.Function.from_parent(neighbour.getparent(pytest.Module), name="test_planted", callobj=_fails_on_purpose)
            call = pytest.CallInfo.from_call(item.runtest, "call")
            failed = item.ihook.pytest_runtest_makereport(item=item, call=call).failed
        except Exception:
            failed = call is None or call.excinfo is not None  # Some plugin needs the fixtures to make a report.
        if not failed:
            self.report.check("a planted failing test was not reported as failed")

    def pytest_unconfigure(self):
        self.report.close()


def hook(module):
    before, junit, after = os.environ.get("PYTEST_ADDOPTS", "").partition("/runassay-pytest.xml ")
    if junit:
        os.environ["PYTEST_ADDOPTS"] = before.rpartition("--junitxml=")[0] + after
    get_config = module.get_config
    first = [True]

    def get_hooked_config(*args, **kwargs):
        config = get_config(*args, **kwargs)
        worker = bool(first) and "PYTEST_XDIST_WORKER" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ
        first.clear()
        if worker or not nested():
            config.pluginmanager.register(Plugin(config, worker), "runassay")
        return config

    module.get_config = get_hooked_config
