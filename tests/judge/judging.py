"""Makes one case and puts it through its checks."""

import shlex
import shutil
import tempfile
import traceback
import zlib
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

import numpy as np

from . import tflite
from .case import Case, Unfit
from .isolated import Failed
from .plan import CHECKS, FAMILIES
from .trial import Missed, Refused, Trial, Wrong


class Outcome(Enum):
    RIGHT = "right"
    WRONG = "wrong"
    REFUSED = "refused"
    MISSED = "missed"


@dataclass(frozen=True)
class Settings:
    cli: Path
    seed: int
    kept: Path
    check: str | None


@dataclass
class Result:
    name: str
    outcomes: dict[str, tuple[Outcome, str]] = field(default_factory=dict)  # By check, with the reason.
    notes: Counter[str] = field(default_factory=Counter)
    unfit: str | None = None  # Why there is no model that TFLite runs.


def seeded(settings: Settings, *names: str) -> np.random.Generator:
    """A case and each of its checks have numbers of their own, so that any can be repeated alone."""
    return np.random.default_rng([settings.seed, *(zlib.crc32(name.encode()) for name in names)])


def judge(settings: Settings, name: str) -> Result:
    family_name, generator, _ = name.split("/")
    family, result = FAMILIES[family_name], Result(name)
    try:
        case = family.generators[generator](seeded(settings, name))
        for feed in case.feeds:
            tflite.outputs(case.model, feed)
    except (Unfit, Failed) as error:
        result.unfit = str(error)
        return result
    for check, share in family.checks.items():
        drawn = seeded(settings, name, check, "share").random() < share
        if check == settings.check or (drawn and settings.check is None):
            apply_check(settings, case, check, result)
    return result


def apply_check(settings: Settings, case: Case, check: str, result: Result) -> None:
    with tempfile.TemporaryDirectory(prefix="circlet-judge-") as folder:
        trial = Trial(case, seeded(settings, result.name, check), settings.cli, Path(folder))
        trial.write("model.tflite", case.model)
        try:
            CHECKS[check].function(trial)
            result.outcomes[check] = Outcome.RIGHT, ""
        except Unfit:
            return
        except Refused as refusal:
            result.outcomes[check] = Outcome.REFUSED, str(refusal)
        except Missed as miss:
            result.outcomes[check] = Outcome.MISSED, str(miss)
            keep(settings, trial, result.name, check, str(miss))
        except Exception as error:  # A check that breaks down has not shown the result to be right.
            reason = str(error) if isinstance(error, Wrong) else traceback.format_exc()
            result.outcomes[check] = Outcome.WRONG, f"{reason}\n    {keep(settings, trial, result.name, check, reason)}"
            tflite.process.stop()  # A wrong model may have spoiled its memory.
        result.notes += trial.notes


def keep(settings: Settings, trial: Trial, name: str, check: str, reason: str) -> str:
    folder = settings.kept / f"{name}/{check}".replace("/", "-")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(trial.folder, folder)
    again = shlex.join(["./dev", "judge", "--seed", str(settings.seed), "--only", name, "--check", check])
    (folder / "commands.txt").write_text("\n".join([f"# {reason}", f"# again: {again}", *trial.commands, ""]))
    return f"kept in {folder}; again: {again}"
