"""The circuits as ngspice reads them. Ideal switches and diodes become nearly ideal ones."""

from collections.abc import Callable
from dataclasses import dataclass

from . import switching
from .workloads import LC_SECTIONS

DIODE = ".model diode D(N=0.01 RS=1m)"
SWITCH = ".model switch SW(VT=0.5 RON=1m ROFF=1G)"


@dataclass(frozen=True)
class Netlist:
    lines: list[str]
    output: str


def lc_line() -> Netlist:
    size = 1 / LC_SECTIONS
    lines = ["B1 n0 0 V=exp(-(time-0.3)*(time-0.3)/0.0025)"]
    for k in range(1, LC_SECTIONS + 1):
        lines += [f"L{k} n{k - 1} n{k} {size}", f"C{k} n{k} 0 {size}"]
    return Netlist([*lines, f"R1 n{LC_SECTIONS} 0 2"], f"v(n{LC_SECTIONS})")


def buck() -> Netlist:
    # The switch turns in the middle of each edge, so it is on for the pulse's width and one edge.
    period, edge = switching.BUCK_PERIOD, 1e-8
    lines = [
        f"V1 supply 0 {switching.BUCK_SUPPLY}",
        f"V2 gate 0 PULSE(0 1 0 {edge} {edge} {switching.BUCK_DUTY * period - edge} {period})",
        "S1 supply node gate 0 switch",
        "D1 0 node diode",
        f"L1 node out {switching.BUCK_COIL}",
        f"C1 out 0 {switching.BUCK_CAPACITOR}",
        f"R1 out 0 {switching.BUCK_LOAD}",
    ]
    return Netlist([*lines, DIODE, SWITCH], "v(out)")


def diode_ladder() -> Netlist:
    count = switching.CLAMPS
    lines = ["V0 n0 0 SIN(0 3 1)"]
    for k in range(1, count + 1):
        lines += [f"R{k} n{k - 1} n{k} {1 / count}", f"C{k} n{k} 0 {1 / count}"]
        lines += [f"D{k} n{k} a{k} diode", f"RL{k} a{k} b{k} {count}", f"V{k} b{k} 0 {switching.clamp_bias(k)}"]
    return Netlist([*lines, DIODE], f"v(n{count})")


NETLISTS: dict[str, Callable[[], Netlist]] = {"lc_line": lc_line, "buck": buck, "diode_ladder": diode_ladder}
