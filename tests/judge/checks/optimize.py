"""`optimize` keeps what a model computes, at every size that its inputs allow."""

from ..trial import Trial
from .written import hold_unchanged


def check_optimize(trial: Trial) -> None:
    # Without its own comparison, a wrong pass is not rolled back, and shows.
    options = ["--passes", trial.random.choice(["default", "all"]), *["--no-compare"] * (trial.random.random() < 0.5)]
    if trial.random.random() < 0.5:
        trial.circlet("optimize", "model.tflite", "-o", "optimized.tflite", "--target", "tflite", *options)
    else:  # Only a Circle file may hold the fused normalisations, which the way back decomposes.
        trial.circlet("convert", "model.tflite", "-o", "model.circle")
        target = trial.random.choice(["luci", "luci", "luci-interpreter", "onert", "onert-micro"])
        trial.circlet("optimize", "model.circle", "-o", "optimized.circle", "--target", target, *options)
        trial.circlet("convert", "optimized.circle", "-o", "optimized.tflite")
    hold_unchanged(trial, "optimized.tflite")
