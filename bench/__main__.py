"""`python -m bench [--quick] [pytest arguments]` runs the benchmarks and rewrites their page.

That is docs/research/speed.md. Each row runs with the fastest instruction set, and then with huelex
and its peers held to AVX2. It ends with a list of the targets that were missed.
With arguments such as `-k shares`, the other rows keep the results of the last run in this folder.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from bench.instruction_sets import SETS, environment
from bench.report import missed_targets, write_report

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".benchmarks"


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--quick", action="store_true", help="short timings, and no C++ build")
    parser.add_argument("--isa", choices=SETS, help="only this column")
    options, others = parser.parse_known_args()
    FOLDER.mkdir(exist_ok=True)
    fresh, kept = FOLDER / "run.json", FOLDER / "results.json"
    results = json.loads(kept.read_text()) if (others or options.isa) and kept.exists() else {}
    command = [sys.executable, "-m", "pytest", "-q", "bench", "--benchmark-quiet"]
    command += [f"--benchmark-json={fresh}", *["--quick"] * options.quick, *others]
    failed = False
    for isa in [options.isa] if options.isa else SETS:
        fresh.unlink(missing_ok=True)
        status = subprocess.call(command, cwd=ROOT, env=os.environ | environment(isa))
        if status > 1 or not fresh.stat().st_size:
            sys.exit(status or "No benchmark ran")
        failed |= status == 1
        run = json.loads(fresh.read_text())
        for row in run["benchmarks"]:
            results[f"{isa} {row['fullname']}"] = row["extra_info"]
        kept.write_text(json.dumps(results))
    rows = [row for row in results.values() if row.get("checked")]
    write_report(rows, run["machine_info"], ROOT / "docs")
    for line in missed_targets(rows):
        print("Missed:", line)
    if failed:
        sys.exit("Some benchmarks failed, and have no row")


if __name__ == "__main__":
    main()
