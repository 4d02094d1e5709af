"""Whole commands, and looking at a finished run: `python -m tests.benchmarks.commands`."""

import random
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from precise_dynamics import OMWU, a_delta, simulate
from tests.benchmarks.baselines import cpu_seconds

COMMANDS = [
    "precise-dynamics --help",
    "proofs-check --help",
    "precise-dynamics run --delta 0.01 --steps 10",
    "precise-dynamics run --delta 0.01 --steps 20000",
    "precise-dynamics run --delta 0.01 --steps 20000 --plot run.png",
    "precise-dynamics run --delta 1e-12 --steps 1e14 --digits 20",
    "precise-dynamics stages --delta 1e-12 --certificate stages.json",
    "precise-dynamics verify stages.json",
    "precise-dynamics stages --delta 1e-10 --regularizer tsallis:1/3",
    "precise-dynamics solve --game random:30x30",
    "proofs-check assumptions 'x*log(x) + x^2'",
    "proofs-check theorem entropy",
    "proofs-check theorem tsallis:1/10",
    "precise-dynamics reproduce",
]


def command_seconds(command, folder):
    program, *arguments = shlex.split(command)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    call = [Path(sys.executable).with_name(program), *arguments]
    subprocess.run(call, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            print(f"{command:66}{command_seconds(command, folder):7.2f} s of CPU", flush=True)
    for delta, steps, digits in (
        ("0.01", 20_000, 1000),
        ("0.01", 200_000, 1000),
        ("1e-12", 10**14, 20),
    ):
        run, draw = simulate(a_delta(delta), OMWU(), steps, digits=digits), random.Random(0)
        rounds = [draw.randint(1, steps) for _ in range(50)]
        seconds = cpu_seconds(lambda run=run, rounds=rounds: list(map(run.at, rounds)), 1)
        print(f"at(t), {steps:.0e} rounds at {digits} digits: {seconds * 20:.1f} ms for a random t")


if __name__ == "__main__":
    main()
