import argparse
import functools
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .judging import Settings, judge
from .plan import CHECKS, FAMILIES, MODELS_THAT_MEET_EVERY_CHECK, case_names
from .speed import compare_speed
from .tally import Tally
from .versus_converter import compare_quantizers

BUILD = Path(__file__).resolve().parents[2] / "build"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev judge", description="Holds circlet-cli against real TFLite.")
    parser.add_argument("--models", type=int, default=300, metavar="N",
                        help="how many random models (default: 300)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="another seed gives other models (default: 0)")
    parser.add_argument("--only", metavar="FAMILY[/GENERATOR[/NUMBER]]", help=f"families: {', '.join(FAMILIES)}")
    parser.add_argument("--check", choices=CHECKS, help="only this check, on every model that can have it")
    parser.add_argument("--cli", type=Path, default=BUILD / "bin/circlet-cli", help="judge this one, and build nothing")
    parser.add_argument("--keep", type=Path, default=BUILD / "judge", metavar="FOLDER", help="where failing cases go")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="(default: one for each core)")
    parser.add_argument("--verbose", action="store_true", help="also print each refusal, miss and skipped model")
    parser.add_argument("--speed", nargs="*", type=Path, metavar="TFLITE",
                        help="only time both, on these files or on MobileNetV2 and ten published models")
    parser.add_argument("--quantizers", nargs="*", type=Path, metavar="PHOTO",
                        help="only score quantize beside TensorFlow's converter; with photos, on published models too")
    options = parser.parse_args()
    names = case_names(options.models, options.only)
    if not names:
        parser.error(f"nothing is named {options.only}" if options.only and options.models > 0 else "too few models")
    if not os.access(options.cli, os.X_OK):
        parser.error(f"{options.cli} is not a program")
    if options.seed < 0 or options.jobs < 1:
        parser.error("--seed must be 0 or more, and --jobs 1 or more")

    if options.speed is not None:
        compare_speed(options.cli.resolve(), options.speed)
        return 0

    if options.quantizers is not None:
        compare_quantizers(options.cli.resolve(), options.quantizers)
        return 0

    settings = Settings(options.cli.resolve(), options.seed, options.keep.resolve(), options.check)
    tally = Tally(options.verbose)
    # Forked workers share the one import of TensorFlow, which takes seconds.
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for result in pool.map(functools.partial(judge, settings), names):
            tally.add(result)
    is_whole = not options.only and not options.check and options.models >= MODELS_THAT_MEET_EVERY_CHECK
    expected = list(CHECKS) if is_whole else []
    if is_whole and not FAMILIES["corpus"].generators and not os.environ.get("CI"):
        print("skipped the .pt2 and .onnx files, since ../shared/corpus is absent")
        expected.remove("lower")
    return 0 if tally.close(expected) else 1


if __name__ == "__main__":
    sys.exit(main())
