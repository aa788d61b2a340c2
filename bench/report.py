"""The tables and the chart of docs/research/speed.md."""

from collections import defaultdict
from importlib.metadata import version

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from bench.instruction_sets import BEST, UNHELD

MARK = "<!-- Written by `python -m bench` from here on. -->"
AREAS = {
    "unseen": "Naming real frames at their own size",
    "context": "Naming in context",
    "blobs": "Blobs",
    "naming": "Naming 1080p frames",
    "forms": "Other sizes, forms and calls",
    "calls": "Light, files, lexicons and small pictures",
    "describe": "The colour of objects",
    "media": "Files and commands",
    "search": "Boxes on video, and searching",
    "tracking": "Tracking",
    "fitting": "Fitting",
    "graph": "Networks",
    "recognition": "Recognition",
    "detection": "Detection",
    "studio": "The studio, in Chromium",
    "tools": "Preparing, scoring, storing and drawing",
    "commands": "Each command, from start-up",
    "growth": "Ten times the size",
}
PACKAGES = ("numpy", "numba", "opencv-python-headless", "av", "onnxruntime", "openvino", "torch")


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def ratio(row, other):
    return (row["peers"] | row["context"])[other] / row["ours"]


def missed_targets(rows):
    """A line for each ratio below its target, or below 1 where the benchmark sets none."""
    for row in rows:
        job = row["job"] + (f" [{row['threads']}]" if row["threads"] else "") + f", {row['isa']}"
        for peer in row["peers"]:
            if ratio(row, peer) < (target := row["targets"].get(peer, 1)):
                yield f"{job}, against {peer}: {ratio(row, peer):.2f}, target {target:.2g}"


def ratio_cell(row, other):
    if other not in row["peers"] | row["context"]:
        return "–"  # noqa: RUF001
    value = ratio(row, other)
    text = f"{value:.2f}" if value < 10 else f"{value:.0f}"
    text += "†" * (row["isa"] != BEST and any(name in other for name in UNHELD))
    return f"**{text}**" if value < 1 and other in row["peers"] else text


def table(rows):
    jobs = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: row["threads"] or 0):
        jobs[row["job"]][row["isa"]].append(row)
    isas = sorted({row["isa"] for row in rows}, key=lambda isa: isa != BEST)
    compared = any(row["peers"] or row["context"] for row in rows)
    header = ["Job", *(f"Time, {isa}" for isa in isas)]
    header += ["Against", *(f"Ratio, {isa}" for isa in isas)] if compared else []
    lines, notes = [header, ["---"] * len(header)], []
    for job in dict.fromkeys(row["job"] for row in rows):
        first = next(iter(jobs[job].values()))[0]
        start = [job, *(" / ".join(duration(r["ours"]) for r in jobs[job][isa]) for isa in isas)]
        for other in [*first["peers"], *first["context"]] or [""]:
            ratios = [" / ".join(ratio_cell(row, other) for row in jobs[job][isa]) for isa in isas]
            name = f"*{other}*" if other in first["context"] else other
            lines.append([*start, name, *ratios] if compared else start)
            start = [""] * len(start)
        if first["note"]:
            notes.append(f"- {job}: {first['note']}")
    text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    return "\n".join([text, "", *notes]).rstrip()


def chart(rows, path):
    """The main jobs, which are those with a target, each against its fastest peer."""
    jobs = defaultdict(list)
    for row in rows:
        if row["targets"] and row["isa"] == BEST and row["area"] != "growth":
            jobs[row["job"]].append(row)
    figure = Figure(figsize=(9, 1 + 0.21 * len(jobs)), layout="constrained")
    axes = figure.subplots()
    for y, runs in enumerate(jobs.values()):
        for row in runs:
            peer = min(row["peers"], key=row["peers"].get)
            two = row["threads"] == 2
            style = (
                {"color": "#d55e00", "marker": "x"} if two else {"color": "#0072b2", "marker": "o"}
            )
            axes.plot(
                ratio(row, peer), y, linestyle="", label="2 threads" if two else "1 thread", **style
            )
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(range(len(jobs)), list(jobs), fontsize=8)
    axes.set(
        xscale="log",
        xlabel="The fastest peer's time over ours: right of the line, huelex is faster",
        ylim=(len(jobs), -1),
    )
    axes.xaxis.set(
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"), minor_formatter=NullFormatter()
    )
    axes.grid(color="0.9")
    handles, labels = axes.get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(unique.values(), unique, loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)


def write_report(rows, machine, folder):
    cpu = machine["cpu"]
    setting = (
        f"Measured on {cpu['brand_raw']} (family {cpu.get('family')}), {cpu['count']} cores, "
        f"{BEST}, {machine['system']}, Python {machine['python_version']}, with "
        + ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    )
    parts = [
        MARK,
        setting + (", in the quick mode." if any(row["quick"] for row in rows) else "."),
        "![The main jobs, each against its fastest peer](../images/speed.png)",
    ]
    areas = AREAS | {
        row["area"]: row["area"].capitalize() for row in rows if row["area"] not in AREAS
    }
    ordered = []
    for area, title in areas.items():
        if own := [row for row in rows if row["area"] == area]:
            parts += [f"### {title}", table(own)]
            ordered += own
    page = folder / "research" / "speed.md"
    page.write_text(page.read_text("utf-8").partition(MARK)[0] + "\n\n".join(parts) + "\n", "utf-8")
    chart(ordered, folder / "images" / "speed.png")
