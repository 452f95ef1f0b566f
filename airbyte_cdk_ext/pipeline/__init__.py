"""The steps after extraction, as closures that give exactly what stock's code gives.

Nothing here reads a stock component: `cdk/steps.py` does, and passes in plain settings. Whatever
a closure is not sure of, it leaves to stock before it has changed anything.
"""


class Unsure(Exception):
    """Stock's code must decide: for a step when compiling, or for one value when running."""
