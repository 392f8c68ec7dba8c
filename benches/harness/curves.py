"""Results as rows of outputs, their error, and the solutions that are known in closed form."""

import cmath
import math
from collections.abc import Iterable, Sequence

from .toolchain import BenchError

# One row of outputs for each output time.
Curve = list[list[float]]


def at_times(rows: Iterable[Sequence[str]], times: Sequence[float]) -> Curve:
    """Picks the rows of the output times from a table that has the time first."""
    interval = times[1]
    found = {}
    for row in rows:
        time, *outputs = map(float, row)
        if abs(time / interval - round(time / interval)) < 1e-6:
            found[round(time / interval)] = outputs
    if missing := [time for index, time in enumerate(times) if index not in found]:
        raise BenchError(f"no result at time {missing[0]:g}")
    return [found[index] for index in range(len(times))]


def error(curve: Curve, reference: Curve) -> float:
    """The largest deviation of an output, over that output's largest magnitude."""
    if not all(math.isfinite(value) for row in curve for value in row):
        return math.inf
    outputs = zip(zip(*curve, strict=True), zip(*reference, strict=True), strict=True)
    return max(
        float(max(abs(a - b) for a, b in zip(found, exact, strict=True)) / max(map(abs, exact)))
        for found, exact in outputs
    )


def dc_motor(time: float) -> list[float]:
    """Current, speed, back EMF and torque, from the two poles of the step response."""
    supply, resistance, inductance, k, inertia, friction = 12, 1.2, 10e-3, 0.05, 1e-4, 1e-5
    mean = -(resistance / inductance + friction / inertia) / 2
    product = (resistance * friction + k * k) / (inductance * inertia)
    p, q = (mean + sign * cmath.sqrt(mean * mean - product) for sign in (1, -1))
    final_speed = supply * k / (resistance * friction + k * k)
    speed = final_speed * (1 + (q * cmath.exp(p * time) - p * cmath.exp(q * time)) / (p - q)).real
    acceleration = final_speed * (product * (cmath.exp(p * time) - cmath.exp(q * time)) / (p - q)).real
    torque = inertia * acceleration + friction * speed
    return [torque / k, speed, k * speed, torque]


def lc_line(time: float, sections: int) -> list[float]:
    """The pulse at the load of a continuous line. Its echo returns only after the run.

    The last capacitor is half a section too large, which adds a small delay. What remains is dispersion, of about
    2e-5 at 10,000 sections.
    """
    load = 2
    delay = 1 + load / (load + 1) / (2 * sections)
    return [2 * load / (load + 1) * math.exp(-(((time - delay - 0.3) / 0.05) ** 2))]


def ladder_tip(time: float, sections: int) -> list[float]:
    """The sum of the RC ladder's slowest 200 modes. The others are gone by a time of 1e-4."""
    if time == 0:
        return [0.0]
    remainder = 0.0
    for mode in range(min(sections, 200)):
        angle = (2 * mode + 1) * math.pi / (2 * sections + 1)
        rate = (2 * sections * math.sin(angle / 2)) ** 2
        remainder += 2 / (2 * sections + 1) / math.tan(angle / 2) * math.sin(sections * angle) * math.exp(-rate * time)
    return [1 - remainder]
