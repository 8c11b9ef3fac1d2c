"""Times `circlet-cli run` beside TFLite, warm and on one thread. TFLite has its XNNPACK delegate, as by default."""

import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from tensorflow.lite.python.interpreter import Interpreter

from . import tflite
from .case import numbered_arrays
from .generators.exported import CORPUS

SAMPLES = ("mobilenet", "mobilenet-int8")
PUBLISHED = (
    "litert_torchaudio_conformer", "yunet_model_float32", "npm_selfie_segmentation_landscape",
    "support_yamnet_audio_classifier_with_metadata", "fdlite_face_detection_short_range",
    "coral_movenet_single_pose_lightning_ptq", "support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29",
    "coral_traffic_model", "yunet_model_full_integer_quant", "tiny_pretrainedResnet_quant")
ROUNDS = 3  # The two take turns, so that a busy moment of the machine does not fall on one alone.
REPEATS = 8


def best_of_tflite(model: Path, inputs: list[np.ndarray]) -> float:
    interpreter = Interpreter(model_path=str(model), num_threads=1)
    times = []
    tflite.invoke(interpreter, inputs)
    for _ in range(REPEATS):
        for detail, value in zip(interpreter.get_input_details(), inputs):  # A run may write over its inputs.
            interpreter.set_tensor(detail["index"], value)
        start = time.perf_counter()
        interpreter.invoke()
        times.append((time.perf_counter() - start) * 1000)
    return min(times)


def output_of(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout


def best_of_both(cli: Path, model: Path, recording: Path) -> tuple[float, float]:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        printed = output_of(cli, "run", model, "--threads", 1, "--repeat", REPEATS, "-o", recording)
        ours.append(float(re.findall(r"^best (\S+) ms", printed, re.MULTILINE)[0]))
        theirs.append(tflite.process.call(best_of_tflite, model, numbered_arrays(recording, "input")))
    return min(ours), min(theirs)


def standard_models(cli: Path, folder: Path) -> list[Path]:
    samples = [folder / f"{name}.tflite" for name in SAMPLES]
    for path in samples:
        output_of(cli, "sample", path.stem, "-o", path)
    if not CORPUS.is_dir():
        print("skipped the published models, since ../shared/corpus is absent")
        return samples
    return samples + [CORPUS / "published" / f"{name}.tflite" for name in PUBLISHED]


def compare_speed(cli: Path, models: list[Path]) -> None:
    """Without models, it takes MobileNetV2 and ten published ones."""
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'best of ' + str(ROUNDS * REPEATS) + ' runs, in ms':52} {'Circlet':>8} {'TFLite':>8} {'ratio':>6}")
        for model in models or standard_models(cli, Path(folder)):
            ours, theirs = best_of_both(cli, model, Path(folder, "run.npz"))
            ratios.append(ours / theirs)
            print(f"{model.stem:52} {ours:8.3g} {theirs:8.3g} {ratios[-1]:6.2f}", flush=True)
    print(f"{'geometric mean':70} {statistics.geometric_mean(ratios):6.2f}")
