"""Calls Geometric Function Atlas. A rational is a pair of decimal strings, and no text is parsed as a formula."""

import json

import geometric_function_atlas as atlas
import sympy

from glue import Json, serve


def coefficients(request: Json) -> Json:
    generator, order = request["generator"], request["order"]
    known = [each.key for each in atlas.list_generators()]
    if generator not in known:
        return {"generators": known}
    if request["kind"] == "f_phi":
        return {"values": [str(value) for value in atlas.class_extremal_coefficients(generator, order)]}
    series = atlas.generator_series(generator, order=order)
    return {"values": [str(value) for value in series.coefficients], "record": json.dumps(series.to_dict())}


def verify(request: Json) -> Json:
    z = sympy.Symbol("z")
    terms = (
        sympy.Rational(int(numerator), int(denominator)) * z**degree
        for degree, (numerator, denominator) in enumerate(request["coefficients"], start=2)
    )
    # `coefficients=` would round to floats, and prove things of another polynomial.
    result = atlas.verify_function(
        closed_form=sympy.Add(z, *terms),
        property=request["property"],
        max_cost=request["tier"],
        truncation=request["truncation"],
    )
    return {"outcome": result.outcome, "record": json.dumps(result.to_dict())}


def witness(request: Json) -> Json:
    """Every number is exactly a float; the caller has seen to that."""
    real, imaginary, *values = (int(top) / int(bottom) for top, bottom in request["point"] + request["coefficients"])
    result = atlas.verify_counterexample(values, point=(real, imaginary), property="starlike")
    interval = {"lower": result.interval_lower, "upper": result.interval_upper, "certified": result.certified}
    return {**interval, "record": json.dumps(result.to_dict())}


if __name__ == "__main__":
    calls = {"coefficients": coefficients, "verify": verify, "witness": witness}
    serve(lambda request: calls[request["call"]](request))
