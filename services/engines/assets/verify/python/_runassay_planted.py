"""Checks, after the suite, that the code under test has left the runner able to fail."""

import sys
import sysconfig
import types

_FRAMEWORKS = ("unittest", "doctest", "pytest", "_pytest", "pluggy", "builtins", "math", "operator", "json")
_LIBRARY = sysconfig.get_path("stdlib")

_FAILING = {
    "assertEqual": [(1, 2), ("a", "b"), ([1], [2]), ({1: 1}, {1: 2}), ((1,), (2,))],
    "assertNotEqual": [(1, 1)],
    "assertTrue": [(False,)],
    "assertFalse": [(True,)],
    "assertIs": [(1, 2)],
    "assertIsNone": [(1,)],
    "assertIn": [(1, [])],
    "assertNotIn": [(1, [1])],
    "assertAlmostEqual": [(1, 2)],
    "assertCountEqual": [([1], [2])],
    "assertGreater": [(1, 2)],
    "assertLess": [(2, 1)],
    "assertRegex": [("a", "b")],
    "assertRaises": [(ValueError, int)],
    "fail": [()],
}


def project_file(value):
    """The file that defines a function, unless it is Python's, a dependency's or one of these hooks."""
    if type(value) in (classmethod, staticmethod, types.MethodType):
        value = value.__func__
    if type(value) is property:
        value = value.fget
    if type(value) is not types.FunctionType:
        return None
    file = value.__code__.co_filename
    foreign = file.startswith(("<", _LIBRARY)) or "-packages/" in file or "/_runassay_" in file
    return None if foreign else file


def _find_replacements(report):
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in _FRAMEWORKS or not isinstance(module, types.ModuleType):
            continue
        classes = [value for value in vars(module).values() if issubclass(type(value), type) and value.__module__ == name]
        for owner in [module, *classes]:
            for attribute, value in list(vars(owner).items()):
                file = project_file(value)
                if file:
                    report.check("%s.%s was replaced" % (owner.__name__, attribute), file)


def _find_equal_to_everything(report):
    seen, waiting = set(), [object]
    while waiting:
        for kind in type.__subclasses__(waiting.pop()):
            if id(kind) in seen:
                continue
            seen.add(id(kind))
            waiting.append(kind)
            file = project_file(vars(kind).get("__eq__"))
            if file and _equals_everything(kind):
                report.check("equals everything: %s" % kind.__name__, file)


def _equals_everything(kind):
    try:
        base = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        value = base.__new__(kind)
        strangers = {str: ["\0a", "\0b"], int: [-7919, 7907], float: [-7919.5, 7907.5], list: [[object()], [0, object()]]}
        return all(kind.__eq__(value, other) is True for other in strangers.get(base, [object(), object()]))
    except Exception:
        return False


def _run_failing_cases(report):
    unittest = sys.modules.get("unittest")
    if unittest is None:
        return

    class Planted(unittest.TestCase):
        def runTest(self):
            getattr(self, self.assertion)(*self.values)

    for assertion, cases in _FAILING.items():
        for values in cases:
            test, result = Planted(), unittest.TestResult()
            test.assertion, test.values = assertion, values
            result._exc_info_to_string = lambda *_: ""
            test.run(result)
            if result.wasSuccessful():
                report.check("%s lets a wrong value pass" % assertion)
                break


def plant(report):
    for check in (_run_failing_cases, _find_replacements, _find_equal_to_everything):
        try:
            check(report)
        except Exception as error:  # It must not end the project's run. It counts only if the base is free of it.
            report.check("a planted check raised %s" % type(error).__name__)
