"""The templates as CVXPY problems. With arguments it generates a solver's source; without, it solves by CVXPY."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cvxpy as cp
import numpy as np

from glue import Json, refuse_network, serve

# An objective and its constraints, equalities first: their multipliers are read in this order.
Declaration = tuple[Any, list[Any]]


def parameter(name: str, *shape: int, nonneg: bool = False) -> Any:
    return cp.Parameter(shape, name=name, nonneg=nonneg)


def squared_residual(x: Any, m: int) -> Any:
    return cp.sum_squares(parameter("A", m, x.size) @ x - parameter("b", m))


def polyhedron(x: Any, m: int, p: int) -> list[Any]:
    equalities = [parameter("A", p, x.size) @ x == parameter("b", p)] if p else []
    # With no inequalities the caller sends one that always holds, as the generator needs a constraint.
    return [*equalities, parameter("G", max(m, 1), x.size) @ x <= parameter("h", max(m, 1))]


TEMPLATES: dict[str, Callable[[Any, int, int], Declaration]] = {
    # With `nonneg=True` in place of the constraint, the generator can lose the variable.
    "nnls": lambda x, m, _: (squared_residual(x, m), [x >= 0]),
    "bounded_least_squares": lambda x, m, _: (
        squared_residual(x, m),
        [x >= parameter("lower", x.size), x <= parameter("upper", x.size)],
    ),
    "lasso": lambda x, m, _: (squared_residual(x, m) + parameter("weights", x.size, nonneg=True) @ cp.abs(x), []),
    "qp": lambda x, m, p: (
        cp.sum_squares(parameter("F", x.size, x.size) @ x) / 2 + parameter("c", x.size) @ x,
        polyhedron(x, m, p),
    ),
    "lp": lambda x, m, p: (parameter("c", x.size) @ x, polyhedron(x, m, p)),
}

STATUSES = {"optimal": "Solved", "infeasible": "PrimalInfeasible", "unbounded": "DualInfeasible"}


@lru_cache(maxsize=16)
def problem_of(template: str, m: int, n: int, p: int) -> Any:
    objective, constraints = TEMPLATES[template](cp.Variable(n, name="x"), m, p)
    return cp.Problem(cp.Minimize(objective), constraints)


def solve(request: Json) -> Json:
    problem = problem_of(**request["shape"])
    for name, each in problem.param_dict.items():
        each.value = np.reshape(request["parameters"][name], each.shape, order="F")
    # A warm start would make the answer depend on the instance before.
    problem.solve(solver="CLARABEL", warm_start=False)
    x = problem.var_dict["x"].value
    duals = [constraint.dual_value for constraint in problem.constraints]
    return {
        "status": STATUSES.get(problem.status, problem.status),
        "iterations": problem.solver_stats.num_iters,
        "x": None if x is None else x.tolist(),
        "duals": None if any(dual is None for dual in duals) else [float(v) for dual in duals for v in np.ravel(dual)],
    }


def generate(folder: str, template: str, *sizes: str) -> None:
    import cvxgenrust

    sys.addaudithook(refuse_network)
    problem = problem_of(template, *map(int, sizes))
    cvxgenrust.generate_code(problem, code_dir=folder, module_name="solver", wrapper=False, verbose=False)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        generate(*sys.argv[1:])
    else:
        serve(solve)
