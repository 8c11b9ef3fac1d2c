"""Calls functions in a child process, so that a crash or a hang in TFLite or its converter costs one case."""

import multiprocessing
import os
import warnings
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Callable, TypeVar

Result = TypeVar("Result")


class Failed(Exception):
    """The function raised an exception, crashed or hung."""


def serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()
    warnings.simplefilter("ignore")
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, f"{type(error).__name__}: {' '.join(str(error).split())}"))


class Isolated:
    """The child starts at the first call and serves all later ones, until it dies or is stopped."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.child: tuple[BaseProcess, Connection] | None = None

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        process, connection = self.child = self.child or self.start()
        try:
            connection.send((function, arguments))
            if not connection.poll(self.seconds):
                self.stop()
                raise Failed(f"no answer in {self.seconds} s")
            result, error = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise Failed(f"crashed with status {process.exitcode}") from None
        if error is not None:
            raise Failed(error)
        return result

    @staticmethod
    def start() -> tuple[BaseProcess, Connection]:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=serve, args=(theirs, ours), daemon=True)
        process.start()
        theirs.close()
        return process, ours

    def stop(self) -> None:
        if self.child:
            process, connection = self.child
            process.kill()
            process.join()
            connection.close()
            self.child = None
