"""Counts the instructions that the hottest Arm kernels execute, under QEMU. These are no timings.

python -m bench.arm [PROGRAM]

It cross-compiles bench/arm_jobs.cpp, unless given the result. The count of a job is that of a
second run, when tables are full. It covers the kernels and nothing else.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from skimage import data

import huelex
from huelex.reference.color import rgb_to_i420

ROOT = Path(__file__).parents[1]
PIXELS, PRODUCTS = 512 * 64, 24 * 24 * 64 * 64
JOBS = [
    ("rgb", "cortex-a72", "Naming RGB, a pixel", PIXELS),
    ("yuv", "cortex-a72", "Naming I420, a pixel", PIXELS),
    ("to_rgb", "cortex-a72", "I420 to RGB, a pixel", PIXELS),
    ("1x1", "cortex-a72", "Int8 1 x 1, 100 multiply-adds", PRODUCTS / 100),
    ("1x1", "cortex-a76", "Int8 1 x 1, 100 multiply-adds", PRODUCTS / 100),
    ("3x3", "cortex-a72", "Int8 3 x 3, 100 multiply-adds", 9 * PRODUCTS / 100),
    ("3x3", "cortex-a76", "Int8 3 x 3, 100 multiply-adds", 9 * PRODUCTS / 100),
]


def build():
    folder = ROOT / "build/arm"
    options = ["--toolchain", "cmake/aarch64-linux-gnu.cmake", "-DHUELEX_OPENMP=OFF"]
    program = ["aarch64-linux-gnu-g++", "-std=c++20", "-O1", "-static", "-Icpp/include"]
    for command in (
        ["cmake", "-S", ".", "-B", folder, "-G", "Ninja", *options],
        ["ninja", "-C", folder],
        [*program, "bench/arm_jobs.cpp", folder / "libhuelex.a", "-o", folder / "jobs"],
    ):
        subprocess.run(command, cwd=ROOT, check=True)
    return folder / "jobs"


def kernel_addresses(program):
    symbols = subprocess.check_output(["nm", "-CS", program], text=True)
    kernels = re.findall(r"^(\w+) (\w+) [tTW] .*huelex::(?:neon|dotprod)::", symbols, re.MULTILINE)
    return ",".join(f"0x{start}+0x{size}" for start, size in kernels)


def count(program, processor, job, repeats, given):
    """QEMU lists each block of instructions once, and logs its address whenever it runs."""
    log = ["-d", "in_asm,exec,nochain", "-dfilter", kernel_addresses(program)]
    command = ["qemu-aarch64", "-cpu", processor, *log, program, job, str(repeats)]
    text = subprocess.run(command, input=given, capture_output=True, check=True).stderr.decode()
    blocks = re.findall(r"^IN:.*\n((?:0x.*\n)+)", text, re.MULTILINE)
    sizes = {int(block.split(":")[0], 16): block.count("\n") for block in blocks}
    runs = Counter(re.findall(r"^Trace .*\[\w+/(\w+)/", text, re.MULTILINE))
    return sum(sizes[int(address, 16)] * times for address, times in runs.items())


def main(program):
    picture = np.ascontiguousarray(data.astronaut()[200:264])
    planes = np.rint(np.concatenate(rgb_to_i420(picture), None)).astype(np.uint8)
    lexicon = json.dumps(json.loads(huelex.load().to_json())).encode() + b"\n"
    for job, processor, title, units in JOBS:
        given = lexicon + (picture if job == "rgb" else planes).tobytes()
        once, twice = (count(program, processor, job, repeats, given) for repeats in (1, 2))
        print(f"{title} ({processor}): {(twice - once) / units:.2f}")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else build())
