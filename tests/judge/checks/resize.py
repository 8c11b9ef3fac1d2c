"""`resize` gives what the source gives at the new size, or says that it cannot know."""

from .. import tflite
from ..case import Unfit
from ..isolated import Failed
from ..trial import Refused, Trial, Wrong
from .written import hold_unchanged, hold_written


def check_resize(trial: Trial) -> None:
    resized = trial.case.resized
    if resized is None:
        raise Unfit
    try:
        expected = tflite.outputs(trial.read(trial.write("source-resized.tflite", resized.model)), resized.feed)
    except Failed as error:
        raise Unfit(f"TFLite does not run the source at the new size: {error}") from None
    dynamic = not resized.ordinary and trial.random.random() < 0.25
    requests = []
    for position, (old, new) in enumerate(zip(trial.case.feeds[0].inputs, resized.feed.inputs)):
        dims = ["?" if dynamic and a != b else str(b) for a, b in zip(old.shape, new.shape)]
        requests += ["--input", f"{position}={'x'.join(dims)}"]
    try:
        printed = trial.circlet("resize", "model.tflite", "-o", "resized.tflite", *requests)
        if assumed := [line for line in printed.splitlines() if line.startswith("assumes")]:
            trial.notes["resize: said what it assumes"] += 1
            raise Refused(assumed[0])
    except Refused as refusal:
        if resized.ordinary:
            raise Wrong(f"an ordinary convolutional network does not resize without a word: {refusal}") from None
        raise
    trial.notes["resize: ordinary networks, without a word"] += resized.ordinary
    hold_written(trial, "resized.tflite", resized.feed, expected)
    if dynamic:
        hold_unchanged(trial, "resized.tflite")
