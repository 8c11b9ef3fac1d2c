"""A generator makes a `Case` from a seeded source of random numbers. `plan.py` groups them into families."""

from . import arithmetic, movement, neural  # noqa: F401 (They register the single operators.)
