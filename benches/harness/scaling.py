"""Measures how time and memory grow with the size of the RC ladder, at the default tolerances."""

from dataclasses import dataclass
from pathlib import Path

from .compare import SLOW_LIMIT_SECONDS
from .curves import error, ladder_tip
from .programs import Halfarrow, Setting
from .toolchain import BenchError, note
from .workloads import Experiment

LADDER = Experiment("ladder", 0.1, 0.01, ("tip.e",))
SIZES = (10**4, 10**5, 10**6)
MOST_GROWTH = 15
MOST_BYTES = 2000
ERROR = 1e-4


@dataclass(frozen=True)
class Rung:
    states: int
    seconds: float
    bytes_per_state: float
    error: float


def measure_once(binary: Path, states: int) -> Rung:
    result = Halfarrow(LADDER, binary, ["--set", f"N={states}"]).run(Setting(1e-6), SLOW_LIMIT_SECONDS)
    deviation = error(result.curve, [ladder_tip(time, states) for time in LADDER.times])
    note(f"  {states} states: error {deviation:.1e} in {result.seconds:.3g} s")
    if deviation > ERROR:
        raise BenchError(f"at {states} states halfarrow is {deviation:.1e} from the closed form")
    return Rung(states, result.seconds, result.peak_bytes / states, deviation)


def measure(binary: Path, repeats: int | None) -> list[Rung]:
    """The fastest run at each size."""
    rounds = [[measure_once(binary, states) for states in SIZES] for _ in range(repeats or 3)]
    return [min(rungs, key=lambda rung: rung.seconds) for rungs in zip(*rounds, strict=True)]
