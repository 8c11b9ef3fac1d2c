"""One check of one case: its folder, its calls of circlet-cli, and the ways in which it can end."""

import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .case import Case, Feed, numbered_arrays

SECONDS_FOR_A_COMMAND = 120


class Wrong(Exception):
    """Circlet gave a wrong result with status 0, crashed or hung."""


class Refused(Exception):
    """Circlet said that it cannot, or what it assumed, so there is nothing to hold it to."""


class Missed(Exception):
    """Circlet predicted another verdict than TFLite gave, which the check's floor allows now and then."""


@dataclass
class Trial:
    case: Case
    random: np.random.Generator
    cli: Path
    folder: Path
    commands: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)  # Summed over all trials, below the table of results.

    def write(self, name: str, content: bytes) -> str:
        (self.folder / name).write_bytes(content)
        return name

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def circlet(self, *arguments: str) -> str:
        """Runs a command in the folder, and returns all that it printed."""
        self.commands.append(shlex.join(["circlet-cli", *arguments]))
        try:
            result = subprocess.run([self.cli, *arguments], cwd=self.folder, stdin=subprocess.DEVNULL,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
                                    timeout=SECONDS_FOR_A_COMMAND)
        except subprocess.TimeoutExpired:
            raise Wrong(f"{arguments[0]} did not end in {SECONDS_FOR_A_COMMAND} s") from None
        self.commands += [f"# {line}" for line in result.stdout.splitlines()]
        if result.returncode not in (0, 1, 2):
            raise Wrong(f"{arguments[0]} crashed with status {result.returncode}")
        if result.returncode != 0:
            raise Refused(" ".join(result.stdout.split()))
        return result.stdout

    def run(self, name: str, feed: Feed, *options: str) -> list[np.ndarray]:
        """The outputs of `circlet-cli run`."""
        stem = f"run{len(self.commands)}"
        np.savez(self.folder / f"{stem}.in.npz", **{f"input_{i}": value for i, value in enumerate(feed.inputs)})
        entry = ["--signature", feed.signature] if feed.signature else []
        inputs = ["--inputs", f"{stem}.in.npz"] if feed.inputs else []
        self.circlet("run", name, *inputs, "-o", f"{stem}.out.npz", "--threads", "1", *entry, *options)
        return numbered_arrays(self.folder / f"{stem}.out.npz", "output")
