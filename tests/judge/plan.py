"""Which models are made, how many of each, and which checks they get. A new generator or check is listed here."""

import itertools
from dataclasses import dataclass
from typing import Callable, Mapping

from .case import Generator
from .checks import fix, interface, lower, optimize, quantize, resize, run, surgery, verdict, written
from .generators import chains, control, converted, exported, single, special
from .trial import Trial


@dataclass(frozen=True)
class Check:
    function: Callable[[Trial], None]
    floor: float  # Of the models that it applies to, the least share that is neither refused nor missed.


@dataclass(frozen=True)
class Family:
    share: float | None  # Of the random models. Without one, each generator gives one fixed model.
    generators: Mapping[str, Generator]
    checks: Mapping[str, float]  # With the share of the family's models that get each.


CHECKS = {
    "run": Check(run.check_run, 0.9),
    "convert": Check(written.check_convert, 0.9),
    "optimize": Check(optimize.check_optimize, 0.9),
    "lower": Check(lower.check_lower, 0.99),
    "refusal": Check(verdict.check_refusal, 0.97),
    "acceptance": Check(verdict.check_acceptance, 0.99),
    "fix": Check(fix.check_fix, 0.3),
    "resize": Check(resize.check_resize, 0.75),
    "insert": Check(surgery.check_insert, 0.8),
    "activation": Check(surgery.check_activation, 0.8),
    "bypass": Check(surgery.check_bypass, 0.8),
    "load": Check(surgery.check_load, 0.8),
    "extract": Check(surgery.check_extract, 0.8),
    "prune": Check(surgery.check_prune, 0.8),
    "paste": Check(surgery.check_paste, 0.8),
    "float": Check(surgery.check_float, 0.8),
    "interface": Check(interface.check_interface, 0.8),
    "join": Check(interface.check_join, 0.8),
    "quantize": Check(quantize.check_quantize, 0.8),
}
MODELS_THAT_MEET_EVERY_CHECK = 300
SURGERY = {"insert": 0.3, "activation": 0.2, "bypass": 0.4, "load": 0.15, "extract": 0.2, "prune": 0.1, "paste": 0.1,
           "float": 0.4, "interface": 0.25, "join": 0.15}
ANY_MODEL = {"refusal": 0.25, "acceptance": 0.25, "quantize": 0.4}

FAMILIES = {
    "operators": Family(0.46, single.generators, {"run": 1, "convert": 0.2, "optimize": 0.1, **ANY_MODEL}),
    "special": Family(0.04, special.generators, {"run": 1, "convert": 0.2, "optimize": 0.3}),
    "patterns": Family(0.24, chains.for_passes, {"run": 1, "optimize": 1, "fix": 0.2, "extract": 0.1, **ANY_MODEL}),
    "networks": Family(0.18, chains.networks,
                       {"run": 1, "optimize": 0.2, "fix": 0.7, "resize": 1, **SURGERY, **ANY_MODEL}),
    "control": Family(0.04, control.generators,
                      {"run": 1, "optimize": 0.6, "fix": 0.5, **SURGERY, "prune": 0.6, "quantize": 0.6}),
    "converter": Family(0.04, converted.generators, dict.fromkeys(CHECKS, 1)),
    "corpus": Family(None, exported.generators, {"lower": 1}),
}


def case_names(count: int, only: str | None) -> list[str]:
    """Names are FAMILY/GENERATOR/NUMBER, and `only` is a name or its first parts. The families are interleaved."""
    family_wanted, generator_wanted, number_wanted, *_ = (only or "").split("/") + ["", ""]
    placed = []
    for key, family in FAMILIES.items():
        generators = [name for name in family.generators if generator_wanted in ("", name)]
        if family_wanted not in ("", key) or not generators:
            continue
        if number_wanted:
            return [f"{key}/{generators[0]}/{number_wanted}"]
        if family.share is None:
            size = len(generators) if family_wanted or count >= MODELS_THAT_MEET_EVERY_CHECK else 0
        else:
            size = count if family_wanted else round(count * family.share)
        names = (f"{key}/{name}/{number}" for number in itertools.count() for name in generators)
        placed += [(position / size, name) for position, name in zip(range(size), names)]
    return [name for _, name in sorted(placed)]
