"""The solutions of the switched circuits, with ideal parts."""

import math
from functools import cache

BUCK_PERIOD, BUCK_DUTY = 1e-4, 0.3
BUCK_SUPPLY, BUCK_COIL, BUCK_CAPACITOR, BUCK_LOAD = 24, 1e-4, 1e-4, 10
CLAMPS = 100
# The error of BDF2 at this step is below 1e-5.
LADDER_STEP = 5e-4


def ring(drive: float, current: float, voltage: float, time: float) -> tuple[float, float]:
    """The buck converter's current and voltage after its filter has been driven for a time."""
    decay = 1 / (2 * BUCK_LOAD * BUCK_CAPACITOR)
    rate = math.sqrt(1 / (BUCK_COIL * BUCK_CAPACITOR) - decay**2)

    def swing(offset: float, slope: float) -> float:
        sine = (slope + decay * offset) / rate
        return math.exp(-decay * time) * (offset * math.cos(rate * time) + sine * math.sin(rate * time))

    return (
        drive / BUCK_LOAD + swing(current - drive / BUCK_LOAD, (drive - voltage) / BUCK_COIL),
        drive + swing(voltage - drive, (current - voltage / BUCK_LOAD) / BUCK_CAPACITOR),
    )


def buck_period(current: float, voltage: float) -> tuple[float, float]:
    current, voltage = ring(BUCK_SUPPLY, current, voltage, BUCK_DUTY * BUCK_PERIOD)
    off_time = (1 - BUCK_DUTY) * BUCK_PERIOD
    if (end := ring(0, current, voltage, off_time))[0] > 0:
        return end
    conducts, blocks = 0.0, off_time
    for _ in range(50):
        middle = (conducts + blocks) / 2
        conducts, blocks = (middle, blocks) if ring(0, current, voltage, middle)[0] > 0 else (conducts, middle)
    return 0, ring(0, current, voltage, blocks)[1] * math.exp((blocks - off_time) / (BUCK_LOAD * BUCK_CAPACITOR))


@cache
def buck_voltages(stop: float) -> list[float]:
    states = [(0.0, 0.0)]
    for _ in range(round(stop / BUCK_PERIOD)):
        states.append(buck_period(*states[-1]))
    return [voltage for _, voltage in states]


def buck(time: float, stop: float) -> list[float]:
    """The output at the start of a period, in closed form from one switching to the next."""
    return [buck_voltages(stop)[round(time / BUCK_PERIOD)]]


def clamp_bias(node: int) -> float:
    return 0.5 * math.sin(node)


def ladder_step(history: list[float], source: float, conducting: list[bool]) -> list[float]:
    """One step of BDF2 with the diodes as given, by the Thomas algorithm. Currents are scaled by the clamps' count."""
    link = CLAMPS**2
    gains, offsets = [0.0], [source]
    for node, (past, is_on) in enumerate(zip(history, conducting, strict=True), 1):
        onward = link if node < CLAMPS else 0
        pivot = 1.5 / LADDER_STEP + link * (1 - gains[-1]) + onward + is_on
        gains.append(onward / pivot)
        offsets.append((past / LADDER_STEP + link * offsets[-1] + (clamp_bias(node) if is_on else 0)) / pivot)
    voltages = [offsets[-1]]
    for node in range(CLAMPS - 1, 0, -1):
        voltages.append(offsets[node] + gains[node] * voltages[-1])
    return voltages[::-1]


@cache
def ladder_tips(stop: float) -> list[float]:
    biases = [clamp_bias(node) for node in range(1, CLAMPS + 1)]
    before, now, tips = [0.0] * CLAMPS, [0.0] * CLAMPS, [0.0]
    conducting = [bias < 0 for bias in biases]
    for step in range(1, round(stop / LADDER_STEP) + 1):
        history = [2 * last - 0.5 * earlier for last, earlier in zip(now, before, strict=True)]
        before, assumed = now, None
        while conducting != assumed:
            assumed = conducting
            now = ladder_step(history, 3 * math.sin(2 * math.pi * step * LADDER_STEP), assumed)
            conducting = [voltage > bias for voltage, bias in zip(now, biases, strict=True)]
        tips.append(now[-1])
    return tips


def diode_ladder(time: float, stop: float) -> list[float]:
    """The last capacitor's voltage, from the nodal equations at a fine step."""
    return [ladder_tips(stop)[round(time / LADDER_STEP)]]
