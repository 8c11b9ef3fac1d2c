"""Holds circlet-cli against real TFLite on seeded random models. docs/judge.md describes the method."""

import os

# Both are read when the libraries load. Threads would not survive the forks that make the workers.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
