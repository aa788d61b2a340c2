"""`python -m bench [pytest arguments]` runs the benchmarks and rewrites docs/research/speed.md.

It ends with a list of the targets that were missed.
With arguments such as `-k shares`, the other rows keep the results of the last run in this folder.
"""

import json
import subprocess
import sys
from pathlib import Path

from bench.report import missed_targets, write_report

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".benchmarks"


def main():
    FOLDER.mkdir(exist_ok=True)
    fresh, kept = FOLDER / "run.json", FOLDER / "results.json"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--benchmark-quiet",
        f"--benchmark-json={fresh}",
    ]
    if status := subprocess.call([*command, "bench", *sys.argv[1:]], cwd=ROOT):
        sys.exit(status)
    run = json.loads(fresh.read_text())
    results = json.loads(kept.read_text()) if sys.argv[1:] and kept.exists() else {}
    results |= {benchmark["fullname"]: benchmark["extra_info"] for benchmark in run["benchmarks"]}
    kept.write_text(json.dumps(results))
    write_report(list(results.values()), run["machine_info"], ROOT / "docs")
    for line in missed_targets(results.values()):
        print("Missed:", line)


if __name__ == "__main__":
    main()
