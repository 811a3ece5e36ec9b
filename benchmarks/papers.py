"""Trains and compares BERT, MISpeller and SLIK, then their ablations at a smaller budget.

    python benchmarks/papers.py DATA WORK [--only systems|ablations] [--set KEY=VALUE]...
        [--set-start KEY=VALUE]... [--write-docs]

benchmarks/papers_data.py fills DATA. A run's directory in WORK is named by a digest of its recipe, base and
data, so a repeated command resumes, and a changed one never reuses a result.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import pages

from kanwu.evaluation.bootstrap import compute_difference_interval
from kanwu.evaluation.metrics import Scores, count_sentence
from kanwu.evaluation.readers import read_pairs
from kanwu.models.folder import ModelFolder, compute_digest, compute_sha256
from kanwu.models.manifest import MANIFEST
from kanwu.training.data.loading import Files
from kanwu.training.pretrained import open_model
from kanwu.training.recipe import RECIPE_PREFIX, load_recipe

PAGE = Path(__file__).resolve().parents[1] / "docs" / "papers.md"
YEARS = (13, 14, 15)
ABLATION_TOKENS = 1_500_000
# Table 2 of SLIK's paper: sentence F1.
PUBLISHED = {"detection": ("86.8", "71.9", "82.0"), "correction": ("85.9", "70.4", "79.8")}


class System(NamedTuple):
    label: str
    recipe: str
    overrides: tuple[str, ...] = ()
    rounds: int | None = None


class Ablation(NamedTuple):
    system: System
    reference: System
    published: str
    """The paper's change in F1: sentence-level by year for SLIK, character-level on 2015 for MISpeller."""


BERT, MISPELLER, SLIK = (System(name, f"{name.lower()}-warm") for name in ("BERT", "MISpeller", "SLIK"))
BERT_ITERATIVE = System("BERT, three rounds", BERT.recipe, rounds=3)
COMPARISONS = [(MISPELLER, BERT), (MISPELLER, BERT_ITERATIVE), (SLIK, BERT), (SLIK, MISPELLER)]
ABLATIONS = [
    Ablation(System(label, reference.recipe, overrides, rounds), reference, published)
    for label, reference, overrides, rounds, published in [
        ("SLIK without K", SLIK, ("model.knowledge=false",), None, "-1.9, -4.8, -4.7"),
        ("SLIK without its detector", SLIK, ("model.detector=false",), None, "-1.6, -0.5, -0.2"),
        ("SLIK without consistency", SLIK, ("model.consistency=none",), None, "-2.2, -1.0, -1.4"),
        ("MISpeller without the copy gate", MISPELLER, ("model.copy_gate=false",), None, "-2.3"),
        ("MISpeller without pinyin and glyphs", MISPELLER, ("model.encoder=bert",), None, "a decrease"),
        ("MISpeller with one round", MISPELLER, (), 1, ""),
    ]
]


def run_kanwu(*arguments: object) -> str:
    command = [sys.executable, "-m", "kanwu", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def repeat_option(option: str, values: Iterable[object]) -> list[object]:
    return [part for value in values for part in (option, value)]


@dataclass
class Experiment:
    """Trains and scores systems with the same data and `overrides`."""

    data_directory: Path
    work_directory: Path
    overrides: Sequence[str]
    start_overrides: Sequence[str] = ()
    """For the recipe that the systems have as their base. It is trained once, and shared."""

    def locate_test_set(self, year: int) -> Path:
        return self.data_directory / "pairs" / f"sighan{year}_realise" / "test.tsv"

    @cached_property
    def files(self) -> Files:
        pairs = self.data_directory / "pairs"
        return Files(
            pairs=[
                *(pairs / f"sighan{year}" / "train.tsv" for year in YEARS),
                *sorted(pairs.glob("wang271k*/train.*")),
            ],
            text=sorted(self.data_directory.glob("corpus/news.*")),
            dev=[pairs / "yacsc" / "dev.tsv"],
            exclude=[self.locate_test_set(year) for year in YEARS],
        )

    def find_start(self, system: System) -> tuple["Experiment", System] | None:
        """Return how to train the base of `system`, if that is a recipe."""
        base = load_recipe(system.recipe, [*self.overrides, *system.overrides]).base
        if not base.startswith(RECIPE_PREFIX):
            return None
        experiment = Experiment(self.data_directory, self.work_directory, self.start_overrides)
        return experiment, System(base, base.removeprefix(RECIPE_PREFIX))

    def locate_run(self, system: System) -> Path:
        recipe, base = load_recipe(system.recipe, [*self.overrides, *system.overrides]), None
        if start := self.find_start(system):
            base = Experiment.locate_run(*start).name
        elif recipe.base.startswith("builtin:") or Path(recipe.base, MANIFEST).exists():
            base = open_model(recipe.base).network_fingerprint
        digest = compute_digest([recipe.model_dump(mode="json"), base, self.files.compute_checksums()])
        return self.work_directory / f"{system.recipe}-{digest}"

    def train(self, system: System) -> Path:
        """Return the model directory of `system`, after training it if it is missing."""
        directory = self.locate_run(system) / "model"
        if not (directory / MANIFEST).exists():
            start = self.find_start(system)
            base = [f"base={Experiment.train(*start)}"] if start else []
            options = repeat_option("--set", [*self.overrides, *system.overrides, *base])
            options += [
                part for role, paths in vars(self.files).items() for part in repeat_option(f"--{role}", paths)
            ]
            run_kanwu("train", system.recipe, "--out", directory, *options)
        return directory

    def predict(self, system: System, year: int) -> Path:
        """Return the path of the predictions, after training and decoding if they are missing."""
        model, test_set = self.train(system), self.locate_test_set(year)
        key = [ModelFolder.open(model).fingerprint, compute_sha256(test_set), system.rounds]
        path = model.parent / f"sighan{year}-{compute_digest(key)}.txt"
        if not path.exists():
            options = ["--model", model, *(["--rounds", system.rounds] if system.rounds else [])]
            run_kanwu("eval", test_set, "--as-published", "--save-predictions", path, *options)
        return path

    def evaluate(self, system: System, year: int, reference: System | None = None) -> dict[str, Any]:
        options = ["--predictions", self.predict(system, year), *(["--sighan13"] if year == 13 else [])]
        options += ["--against", self.predict(reference, year)] if reference else []
        output = run_kanwu("eval", self.locate_test_set(year), "--format", "json", *options)
        return json.loads(output)["results"][0]

    def compare_sentences(
        self, system: System, reference: System, years: Sequence[int] = YEARS
    ) -> list[dict[str, Any]]:
        """Return the paired difference in sentence correction F1, for each year."""
        return [self.evaluate(system, year, reference)["against"]["difference"] for year in years]

    def compare_characters(self, system: System, reference: System) -> dict[str, Any]:
        """Return the paired difference in character correction F1 on SIGHAN 2015."""
        pairs, get_f1 = read_pairs(self.locate_test_set(15)), attrgetter("character.correction.f1")
        counts = [
            [count_sentence(*pair, line) for pair, line in zip(pairs, lines, strict=True)]
            for lines in (
                self.predict(side, 15).read_text("utf-8").splitlines() for side in (system, reference)
            )
        ]
        value = get_f1(Scores.of(counts[0])) - get_f1(Scores.of(counts[1]))
        return {"value": value, "interval": compute_difference_interval(*counts, get_f1)}


def format_estimate(estimate: dict[str, Any], sign: str = "") -> str:
    value, low, high = (f"{100 * number:{sign}.1f}" for number in (estimate["value"], *estimate["interval"]))
    return f"{value} ({low} to {high})"


def judge_ablation(differences: Sequence[dict[str, Any]]) -> str:
    """Return whether the intervals support the claim that the removed part helps."""
    helps = any(difference["interval"][1] < 0 for difference in differences)
    harms = any(difference["interval"][0] > 0 for difference in differences)
    return "undecided" if helps == harms else "supported" if helps else "contradicted"


def format_systems(experiment: Experiment) -> list[str]:
    systems, years = [BERT, BERT_ITERATIVE, MISPELLER, SLIK], [f"SIGHAN 20{year}" for year in YEARS]
    metrics = {system: [experiment.evaluate(system, year)["metrics"] for year in YEARS] for system in systems}
    tables = []
    for level, title in (("strict", "Sentence"), ("character", "Character")):
        for form in ("correction", "detection"):
            rows = [[s.label, *(format_estimate(m[level][form]["f1"]) for m in metrics[s])] for s in systems]
            rows += [["SLIK, published", *PUBLISHED[form]]] if level == "strict" else []
            tables.append(pages.table([f"{title} {form} F1", *years], rows))
    rows = [
        [f"{system.label} − {reference.label}"]
        + [format_estimate(difference, "+") for difference in experiment.compare_sentences(system, reference)]
        for system, reference in COMPARISONS
    ]
    return [*tables, pages.table(["Paired difference in sentence correction F1", *years], rows)]


def format_ablations(experiment: Experiment) -> list[str]:
    rows = []
    for system, reference, published in ABLATIONS:
        # MISpeller's paper gives its ablations for SIGHAN 2015 only.
        years = YEARS if reference == SLIK else YEARS[-1:]
        sentences = experiment.compare_sentences(system, reference, years)
        characters = experiment.compare_characters(system, reference)
        verdict = judge_ablation(sentences if reference == SLIK else [characters])
        cells = [""] * (len(YEARS) - len(years)) + [format_estimate(d, "+") for d in (*sentences, characters)]
        rows.append([system.label, *cells, published, verdict])
    columns = [*(f"Sentences, 20{year}" for year in YEARS), "Characters, 2015", "Published", "The part helps"]
    return [pages.table(["Paired change in correction F1", *columns], rows)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=["systems", "ablations"])
    parser.add_argument("--set", action="append", default=[], help="Changes a setting of every system.")
    parser.add_argument("--set-start", action="append", default=[], help="Changes one of their shared base.")
    parser.add_argument("--write-docs", action="store_true", help="Also put the tables into docs/papers.md.")
    options = parser.parse_args(arguments)
    for name, format_tables, overrides in (
        ("systems", format_systems, options.set),
        ("ablations", format_ablations, [f"budget.tokens={ABLATION_TOKENS}", *options.set]),
    ):
        if options.only in (None, name):
            tables = format_tables(Experiment(options.data, options.work, overrides, options.set_start))
            settings = [f"Run with {', '.join(f'`{item}`' for item in overrides)}."] if overrides else []
            text = "\n\n".join([*settings, *tables])
            print(text, end="\n\n", flush=True)
            if options.write_docs:
                pages.put_figures(PAGE, text, name)


if __name__ == "__main__":
    main()
