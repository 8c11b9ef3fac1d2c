"""Counts results, holds them to the floors, and prints them."""

import math
from collections import Counter, defaultdict

from .judging import Outcome, Result
from .plan import CHECKS

FLOOR_OF_MODELS = 0.9  # The least share of a family's models that TFLite must run.
LONGEST_REASON = 300


def falls_short(count: int, total: int, floor: float) -> bool:
    """By more than three standard deviations, so that a small sample does not fail by chance."""
    return count < floor * total - 3 * math.sqrt(total * floor * (1 - floor))


class Tally:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.models: Counter[str] = Counter()
        self.made: dict[str, Counter[bool]] = defaultdict(Counter)
        self.checks: dict[tuple[str, str], Counter[Outcome]] = defaultdict(Counter)
        self.notes: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        family = result.name.split("/")[0]
        self.made[family][result.unfit is None] += 1
        self.notes += result.notes
        if self.verbose and result.unfit is not None:
            print(f"skipped {result.name}: {result.unfit[:LONGEST_REASON]}", flush=True)
        for check, (outcome, reason) in result.outcomes.items():
            self.checks[check, family][outcome] += 1
            if outcome is Outcome.WRONG:
                print(f"WRONG {result.name} {check}: {reason}", flush=True)
            elif outcome is not Outcome.RIGHT and self.verbose:
                print(f"{outcome.value} {result.name} {check}: {reason[:LONGEST_REASON]}", flush=True)
        outcomes = {outcome for outcome, _ in result.outcomes.values()}
        verdict = "failed" if Outcome.WRONG in outcomes else "passed" if Outcome.RIGHT in outcomes else "skipped"
        self.models[verdict] += 1

    def missed_floors(self) -> list[str]:
        missed = [f"TFLite ran only {made[True]} of {made.total()} models of {family}"
                  for family, made in self.made.items() if falls_short(made[True], made.total(), FLOOR_OF_MODELS)]
        for (check, family), counts in self.checks.items():
            compared = counts.total() - counts[Outcome.REFUSED]
            if falls_short(compared, counts.total(), CHECKS[check].floor):
                missed.append(f"{check} was compared on only {compared} of {counts.total()} models of {family}")
            if falls_short(compared - counts[Outcome.MISSED], compared, CHECKS[check].floor):
                missed.append(f"{check} missed {counts[Outcome.MISSED]} of {compared} models of {family}")
        return missed + ["nothing was compared"] * (self.models["passed"] + self.models["failed"] == 0)

    def close(self, expected_checks: list[str]) -> bool:
        """Prints the summary, and says whether all is well."""
        print(f"\n{'check':12}" + "".join(f"{outcome.value:>9}" for outcome in Outcome))
        missed = self.missed_floors()
        for check in CHECKS:
            counts = sum((part for (name, _), part in self.checks.items() if name == check), Counter[Outcome]())
            if counts:
                print(f"{check:12}" + "".join(f"{counts[outcome]:9}" for outcome in Outcome))
            elif check in expected_checks:
                missed.append(f"{check} applied to no model")
        print()
        for note, count in sorted(self.notes.items()):
            print(f"{note}: {count}")
        for text in missed:
            print(f"BELOW THE FLOOR: {text}")
        failed = self.models["failed"] + len(missed)
        print(f"judge: {self.models['passed']} passed, {failed} failed, {self.models['skipped']} skipped")
        return failed == 0
