"""Loaded into every Python process of the test command. It hooks a runner when that is imported."""

import os
import sys
from importlib.machinery import PathFinder

_HERE = os.path.dirname(__file__)
_HOOKS = {"_pytest.config": "_runassay_pytest", "unittest.runner": "_runassay_unittest"}


class _HookAfterImport:
    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name in _HOOKS else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            __import__(_HOOKS[name]).hook(module)

        spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, _HookAfterImport())

# This file hides any other of its name, which must still run.
_hidden = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != _HERE])
if _hidden is not None and _hidden.loader is not None:
    from importlib.util import module_from_spec

    _hidden.loader.exec_module(module_from_spec(_hidden))
