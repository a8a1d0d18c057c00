"""Prints the versions of Python and of every installed package, as JSON."""

import importlib.metadata
import json
import platform

packages = {each.name.lower().replace("_", "-"): each.version for each in importlib.metadata.distributions()}
print(json.dumps({"python": platform.python_version(), **packages}))
