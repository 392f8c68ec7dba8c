"""Measures how time and memory grow with the size of the RC ladder."""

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
DEFAULT = Setting(1e-6)


@dataclass(frozen=True)
class Rung:
    states: int
    setting: Setting
    seconds: float
    # Above what the process takes with a single state.
    bytes_per_state: float
    error: float


def measure_once(binary: Path, states: int, setting: Setting, idle_bytes: int = 0) -> Rung:
    result = Halfarrow(LADDER, binary, ["--set", f"N={states}"]).run(setting, SLOW_LIMIT_SECONDS)
    deviation = error(result.curve, [ladder_tip(time, states) for time in LADDER.times])
    note(f"  {states} states at {setting}: error {deviation:.1e} in {result.seconds:.3g} s")
    return Rung(states, setting, result.seconds, (result.peak_bytes - idle_bytes) / states, deviation)


def loosest(binary: Path) -> Setting:
    """A setting that meets the error at the smallest size with room to spare, so that it serves for all."""
    for exponent in range(4, 20):
        setting = Setting(10 ** (-exponent / 2))
        if measure_once(binary, SIZES[0], setting).error <= ERROR / 2:
            return setting
    raise BenchError(f"halfarrow never reached an error of {ERROR:g}")


def measure(binary: Path, repeats: int | None) -> list[list[Rung]]:
    """The fastest run at each size: at the error that all rows are compared at, and at the default tolerance."""
    idle_bytes = round(measure_once(binary, 1, DEFAULT).bytes_per_state)
    ladders = []
    for setting in (loosest(binary), DEFAULT):
        rounds = [[measure_once(binary, states, setting, idle_bytes) for states in SIZES] for _ in range(repeats or 3)]
        ladders.append([min(rungs, key=lambda rung: rung.seconds) for rungs in zip(*rounds, strict=True)])
    if worst := [rung for ladder in ladders for rung in ladder if rung.error > ERROR]:
        raise BenchError(f"at {worst[0].states} states halfarrow is {worst[0].error:.1e} from the closed form")
    return ladders
