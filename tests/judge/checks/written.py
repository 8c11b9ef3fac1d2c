"""What every .tflite that Circlet writes is held to."""

import numpy as np

from .. import model_file, tflite
from ..case import Feed
from ..isolated import Failed
from ..trial import Trial, Wrong
from ..values import differences
from .run import hold_run_to_tflite


def loaded_outputs(trial: Trial, name: str, feed: Feed) -> list[np.ndarray]:
    try:
        return tflite.outputs(trial.read(name), feed)
    except Failed as error:
        raise Wrong(f"TFLite does not run {name}: {error}") from None


def written_difference(trial: Trial, name: str, feed: Feed, expected: list[np.ndarray], steps: int = 1) -> str | None:
    tensors = model_file.interface(model_file.view(trial.read(name)), feed.signature)[1]
    return differences(loaded_outputs(trial, name, feed), expected, tensors, steps)


def hold_written(trial: Trial, name: str, feed: Feed, expected: list[np.ndarray] | None, steps: int = 1) -> None:
    """TFLite loads it and computes `expected`, if that is known, and `run` computes the same."""
    if expected is None:
        loaded_outputs(trial, name, feed)
    elif text := written_difference(trial, name, feed, expected, steps):
        raise Wrong(f"in TFLite, {name} computes something else: {text}")
    hold_run_to_tflite(trial, name, feed)


def hold_unchanged(trial: Trial, name: str) -> None:
    for feed in trial.case.feeds:
        hold_written(trial, name, feed, tflite.outputs(trial.case.model, feed))


def check_convert(trial: Trial) -> None:
    between = trial.random.choice(["between.circle", "between.circle", "between.json"])
    trial.circlet("convert", "model.tflite", "-o", between)
    trial.circlet("convert", between, "-o", "back.tflite")
    hold_unchanged(trial, "back.tflite")
