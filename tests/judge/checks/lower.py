"""A .pt2 or .onnx that converts to .tflite gives its recorded values in TFLite, unless `convert` says why not."""

import re

import numpy as np

from ..case import Feed, Unfit
from ..trial import Refused, Trial, Wrong
from ..values import difference
from .run import hold_run_to_tflite
from .written import loaded_outputs

# The recording was computed in the narrow type that a note of `convert` names, and the model is FLOAT32.
NARROW_ERRORS = {"BFLOAT16": 5e-2, "FLOAT16": 2e-3}


def widened(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32) if values.dtype == np.float16 else values


def check_lower(trial: Trial) -> None:
    export = trial.case.export
    if export is None:
        raise Unfit
    printed = trial.circlet("convert", str(export.path), "-o", "lowered.tflite")
    if errors := re.findall(r"^error\[.*", printed, re.MULTILINE):
        raise Refused(errors[0])
    narrow = next((error for name, error in NARROW_ERRORS.items() if f"note: {name}" in printed), None)
    feed = Feed([widened(values) for values in export.feed.inputs])
    found = loaded_outputs(trial, "lowered.tflite", feed)
    if len(found) != len(export.outputs):
        raise Wrong(f"{len(found)} outputs for {len(export.outputs)}")
    for position, (values, recorded) in enumerate(zip(found, export.outputs)):
        if text := difference(values, widened(recorded), relative=narrow):
            raise Wrong(f"in TFLite, output {position} is not the recorded one: {text}")
    hold_run_to_tflite(trial, "lowered.tflite", feed)
