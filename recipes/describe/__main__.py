"""Trains and scores the network behind `Lexicon.describe`.

    python -m recipes.describe train WORK    # writes cpp/context/describe.huelex; then rebuild
    python -m recipes.describe score WORK    # the figures of docs/research/objects.md
    python -m recipes.describe transfer WORK # those with each source left out

WORK is a folder for 2 GB of cached crops and for checkpoints. A stopped run goes on from them.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

import huelex
from huelex import Lexicon
from recipes.data import data_path
from recipes.describe import scores, shipping
from recipes.describe.examples import Example, load_examples, unseen_vehicles
from recipes.describe.plan import LEFT_OUT, TEST_FOLD, TUNING_MIX, Runs
from recipes.describe.scores import View, Words, is_right
from recipes.naming_data import FOLDS
from recipes.photo import fold_lexicons

CURVE = Path(__file__).parents[2] / "docs" / "images" / "calibration.png"


def held_out(source: str) -> list[Example]:
    return [example for example in load_examples(source) if example.fold == TEST_FOLD]


def train(runs: Runs) -> None:
    samples = runs.batches().draw({kind: 8 * count for kind, count in TUNING_MIX.items()})
    shipping.ship(runs.tuned(), samples)


def report(title: str, examples: Sequence[Example], words: Words, *others: Words) -> None:
    """`others` are the words for tighter and looser boxes."""
    right, sure = is_right(examples, words.terms), words.confidences >= 0.9
    changed = " ".join(f"{(other.terms != words.terms).mean():.3f}" for other in others)
    print(
        f"{title}: {right.mean():.3f} of {len(right)} right; {sure.mean():.2f} are sure, and",
        f"{right[sure].mean():.3f} of those right; changed {changed or '-'}",
        flush=True,
    )


def plot_calibration(results: dict[str, tuple[Sequence[Example], Words]]) -> None:
    figure = Figure((6, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot((0.2, 1), (0.2, 1), color="grey", linestyle=":")
    for title, (examples, words) in results.items():
        curve = scores.calibration_curve(words.confidences, is_right(examples, words.terms))
        print(title, *(f"{said:.2f}: {right:.2f} ({count})" for said, right, count in curve))
        axes.plot(*np.array([p[:2] for p in curve if p[2] >= 20]).T, marker="o", label=title)
    axes.set(xlabel="Confidence", ylabel="Share right")
    axes.legend()
    figure.savefig(CURVE, dpi=100)


def score(runs: Runs) -> None:
    models, unfitted = [runs.tuned(fold) for fold in range(FOLDS)], fold_lexicons()

    def cross_validated(source: str, view: View) -> Words:
        """An eBay photograph is also named by a lexicon that was fitted without it."""

        def words(fold: int, examples: list[Example]) -> Words:
            lexicon: Lexicon = unfitted[fold] if source == "ebay" else runs.lexicon
            return scores.model_words(models[fold], lexicon, examples, view)

        return scores.by_fold(load_examples(source), words)

    views: tuple[View, ...] = ("box", "tighter", "looser")
    results: dict[str, tuple[Sequence[Example], Words]] = {}
    for title, source in ("Dash-cam vehicles", "dashcam"), ("eBay, by box", "ebay"):
        words = [cross_validated(source, view) for view in views]
        results[title] = load_examples(source), words[0]
        report(title, load_examples(source), *words)
    report("Dash-cam, cropped", load_examples("dashcam"), cross_validated("dashcam", "cropped"))
    report("eBay, by mask", load_examples("ebay"), cross_validated("ebay", "mask"))
    for title, source in ("Web cars", "vcor"), ("Catalogue", "myntra"), ("People", "people"):
        examples = held_out(source)
        words = [scores.shipped_words(runs.lexicon, examples, view) for view in views]
        results[title] = examples, words[0]
        report(title, examples, *words)
        if source != "people":
            report(
                f"{title}, no box",
                examples,
                scores.shipped_words(runs.lexicon, examples, "subject"),
            )
        floats = scores.model_words(runs.tuned(), runs.lexicon, examples, "box")
        print(f"The core agrees with PyTorch on {(floats.terms == words[0].terms).mean():.3f}")
    title, examples = "European vehicles", unseen_vehicles()
    words = [scores.shipped_words(runs.lexicon, examples, view) for view in views]
    results[title] = examples, words[0]
    report(title, examples, *words)
    report(f"{title}, cropped", examples, scores.shipped_words(runs.lexicon, examples, "cropped"))
    plot_calibration(results)

    for title in "Dash-cam vehicles", "Web cars", "European vehicles":
        cars, ours = results[title]
        peer = scores.peer_terms(data_path("peers", "vehicle-attributes-0039.xml"), cars)
        known = scores.within_peer_terms(cars)
        for name, terms in ("Intel", peer), ("huelex", ours.terms):
            right = is_right(cars, terms)
            print(
                f"{title}, {name}: {right.mean():.3f}; {right[known].mean():.3f} in Intel's terms"
            )
    print("Traffic lamps:", scores.lamp_scores(runs.lexicon))


def transfer(runs: Runs) -> None:
    tests: dict[str, list[tuple[str, View]]] = {
        "bdd": [("dashcam", "box"), ("people", "box")],
        "vcor": [("vcor", "box")],
        "myntra": [("myntra", "box")],
        "ebay": [("ebay", "box"), ("ebay", "mask")],
    }
    for left_out, cases in tests.items():
        model = runs.without(left_out) if left_out in LEFT_OUT else runs.base()
        for source, view in cases:
            examples = held_out(source) if source in ("vcor", "myntra") else load_examples(source)
            words = scores.model_words(model, runs.lexicon, examples, view)
            report(f"Without {left_out}: {source}, by {view}", examples, words)


def main() -> None:
    jobs = {"train": train, "score": score, "transfer": transfer}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    torch.set_num_threads(1)  # more gain little on maps this small, and change the rounding
    torch.set_flush_denormal(True)
    jobs[arguments.job](Runs(arguments.work, huelex.load()))


if __name__ == "__main__":
    main()
