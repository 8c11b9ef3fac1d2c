"""`run` computes what TFLite does."""

from .. import model_file, tflite, tflite_faults
from ..case import Feed
from ..trial import Trial, Wrong
from ..values import difference, differences


def disagreement(trial: Trial, name: str, feed: Feed, *options: str) -> str | None:
    content = trial.read(name)
    model = model_file.view(content)
    graph, tensors = model.subgraphs[0], model_file.interface(model, feed.signature)[1]
    found, expected = trial.run(name, feed, *options), tflite.outputs(content, feed)
    if feed.signature is not None or len(found) != len(expected):
        return differences(found, expected, tensors)
    for position, tensor in enumerate(tensors):
        if text := difference(found[position], expected[position], int(model_file.is_quantised(tensor))):
            proof = tflite_faults.proof(content, feed, position, found[position])
            if proof is None:
                makers = [model_file.describe(model, op) for op in graph.operators
                          if graph.outputs[position] in op.outputs]
                return f"{', '.join([f'output {position}', *makers])}: {text}"
            trial.notes[f"TFLite at fault: {proof}"] = 1
    return None


def hold_run_to_tflite(trial: Trial, name: str, feed: Feed, *options: str) -> None:
    """Honest rounding adds up along a quantised network, so there each operator is judged on TFLite's inputs."""
    text = disagreement(trial, name, feed, *options)
    graph = model_file.view(trial.read(name)).subgraphs[0]
    if text and len(graph.operators) > 1 and any(map(model_file.is_quantised, graph.tensors)):
        apart, inputs = model_file.cut_apart(trial.read(name), tflite.tensors(trial.read(name), feed))
        text = disagreement(trial, trial.write(f"apart-{name}", apart), Feed(inputs), *options)
        trial.notes["run: quantised networks judged operator by operator"] = 1
    if text:
        raise Wrong(f"{' '.join(['run', name, *options])} differs from TFLite: {text}")


def check_run(trial: Trial) -> None:
    for feed in trial.case.feeds:
        hold_run_to_tflite(trial, "model.tflite", feed)
    hold_run_to_tflite(trial, "model.tflite", trial.case.feeds[-1], "--reference")
