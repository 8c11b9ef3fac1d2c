"""`verify --target tflite` reports an error where TFLite refuses a model, and none where it runs one."""

from dataclasses import dataclass

import numpy as np

from .. import model_file, tflite
from ..case import Case, Unfit
from ..isolated import Failed
from ..spoilers import SPOILERS, Victim
from ..trial import Missed, Refused, Trial

ATTEMPTS = 12


@dataclass(frozen=True)
class Spoiled:
    how: str
    model: bytes
    refusal: str | None  # TFLite's message.


def restate(victim: Victim, results: dict[int, tuple[list[int], str]]) -> None:
    """TFLite writes over the shapes of results and some of their types, so it cannot judge the stored ones."""
    for index, (shape, dtype) in results.items():
        tensor = victim.tensors[index]
        if tensor.shape != shape:
            signature = model_file.integers(tensor.shapeSignature)
            tensor.shape = shape
            tensor.shapeSignature = (np.where(np.asarray(signature) < 0, -1, shape).tolist()
                                     if signature and len(signature) == len(shape) else None)
        tensor.type = getattr(model_file.schema.TensorType, dtype.upper(), tensor.type)


def spoiled(case: Case, random: np.random.Generator) -> Spoiled:
    victim = Victim(case, random)
    spoil = victim.one_of(SPOILERS)
    with np.errstate(all="ignore"):
        spoil(victim)
    content, inputs = model_file.pack(victim.model), list(victim.fed.values())
    try:
        restate(victim, tflite.results_of_doubtful(content, inputs, model_file.results_of(victim.graph)))
    except Failed as error:
        return Spoiled(spoil.__name__, content, str(error))
    return Spoiled(spoil.__name__, model_file.pack(victim.model), None)


def spoiled_until(trial: Trial, is_refused: bool) -> Spoiled | None:
    for _ in range(ATTEMPTS):
        try:
            result = spoiled(trial.case, trial.random)
        except Unfit:
            continue
        if (result.refusal is not None) == is_refused:
            trial.commands.append(f"# spoiled by {result.how}")
            return result
    return None


def errors_in(trial: Trial, target: str, *names: str) -> str | None:
    try:
        trial.circlet("verify", *names, "--target", target)
    except Refused as errors:
        return str(errors)
    return None


def check_refusal(trial: Trial) -> None:
    result = spoiled_until(trial, is_refused=True)
    if result is None:
        raise Unfit
    if not errors_in(trial, "tflite", trial.write("spoiled.tflite", result.model)):
        raise Missed(f"after {result.how} there is no error, but TFLite says: {result.refusal}")


def check_acceptance(trial: Trial) -> None:
    result = spoiled_until(trial, is_refused=False)
    others = [trial.write("spoiled.tflite", result.model)] if result else []
    trial.notes["acceptance: spoiled models that TFLite runs"] += len(others)
    errors = errors_in(trial, "tflite", "model.tflite", *others)
    if errors and others and errors_in(trial, "none", *others):
        # Such as an axis of floats, or a padding that is neither SAME nor VALID, which TFLite does not notice.
        trial.notes["acceptance: spoiled models that TFLite runs, but that are wrong for everybody"] += 1
        errors = errors_in(trial, "tflite", "model.tflite")
    if errors:
        raise Missed(f"TFLite runs it{f', also after {result.how}' if result else ''}, but: {errors}")
