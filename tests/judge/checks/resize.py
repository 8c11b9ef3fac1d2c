"""`resize` gives what the source gives at the new size, or says that it cannot know."""

import itertools
import re

import numpy as np

from .. import tflite
from ..case import Feed, Unfit
from ..isolated import Failed
from ..trial import Refused, Trial, Wrong
from .written import hold_unchanged, hold_written, written_difference

MOST_READINGS_TRIED = 24


def resize(trial: Trial, options: list[str]) -> list[str]:
    """Returns the lines that say what it assumed."""
    printed = trial.circlet("resize", "model.tflite", "-o", "resized.tflite", *options)
    return [line for line in printed.splitlines() if line.startswith("assumes")]


def hold_assumptions(trial: Trial, requests: list[str], assumed: list[str], feed: Feed,
                     expected: list[np.ndarray]) -> None:
    """Whichever reading is chosen, the model must run. It counts as right if one of them is the source's."""
    offers = [[[], *(["--assume", words] for words in re.findall(r"\(assume ([^)]+)\)", line))] for line in assumed]
    for choice in sorted(itertools.islice(itertools.product(*offers), 4096),
                         key=lambda choice: sum(map(len, choice)))[:MOST_READINGS_TRIED]:
        answers = [word for answer in choice for word in answer]
        try:
            if answers:
                resize(trial, requests + answers)
        except Refused:
            continue
        hold_written(trial, "resized.tflite", feed, None)
        if not written_difference(trial, "resized.tflite", feed, expected):
            trial.notes[f"resize: the source's reading was {'offered' if answers else 'assumed'}"] += 1
            return
    trial.notes["resize: said what it assumes, but did not offer the source's reading"] += 1
    raise Refused(f"no reading is the source's: {' '.join(assumed)}")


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
        assumed = resize(trial, requests)
        if assumed and resized.ordinary:
            raise Refused(assumed[0])
    except Refused as refusal:
        if resized.ordinary:
            raise Wrong(f"an ordinary convolutional network does not resize without a word: {refusal}") from None
        raise
    if assumed:
        hold_assumptions(trial, requests, assumed, resized.feed, expected)
        return
    trial.notes["resize: ordinary networks, without a word"] += resized.ordinary
    hold_written(trial, "resized.tflite", resized.feed, expected)
    if dynamic:
        hold_unchanged(trial, "resized.tflite")
