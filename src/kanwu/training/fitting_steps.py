"""Runs the steps of `kanwu.training.fitting` that a recipe's [fitting] table selects."""

from dataclasses import replace
from pathlib import Path

from kanwu.characters import tables
from kanwu.characters.character_table import CharacterTable
from kanwu.characters.lexicon import Lexicon
from kanwu.errors import InputError
from kanwu.io.atomic_write import write_atomically
from kanwu.models.folder import ModelFolder
from kanwu.training.data.loading import Data
from kanwu.training.data.preprocessing import prepare_text
from kanwu.training.data.sampler import matches_any
from kanwu.training.fitting.inventory import build_inventory
from kanwu.training.fitting.pipeline import fit_rankers, fit_thresholds, package_networks
from kanwu.training.fitting.splits import Split, split_data
from kanwu.training.fitting.tables import build_tables
from kanwu.training.pretrained import open_model
from kanwu.training.recipe import Fitting, Recipe
from kanwu.training.reporter import Reporter

MIN_RANKER_SENTENCES = 1000
_MAX_CALIBRATION_SENTENCES = 5000


def hold_out_ranker_data(data: Data, fitting: Fitting) -> tuple[Data, Split | None]:
    """Return the network's data and the rankers'. If theirs would be too small, nothing is held out."""
    network, ranker = split_data(data.pairs, data.text)
    held_out_count = sum(map(len, ranker.pairs.values())) + sum(map(len, ranker.text.values()))
    if not fitting.rankers or held_out_count < MIN_RANKER_SENTENCES or not (network.pairs or network.text):
        return data, None
    return replace(data, pairs=network.pairs, text=network.text), ranker


def write_tables(data: Data, ranker_split: Split, recipe: Recipe, directory: Path) -> None:
    """Write the tables that are fitted to `data`, with a character table and a lexicon."""
    if not data.text:
        raise InputError("fitting.tables requires --text", zh="fitting.tables 需要 --text")
    default = ModelFolder.open()
    files = {name: default.read(name) for name in (tables.CHARACTERS, tables.WORDS, tables.WORD_ATTRIBUTES)}
    if recipe.fitting.inventory:
        files |= build_inventory(data.text)
    # Web text has typos, and the fixed-size table would have to drop rarer n-grams to make room for them.
    edited = {path: lines for path, lines in data.text.items() if not matches_any(path, recipe.web_text)}
    files |= build_tables(
        Split(data.pairs, edited or data.text),
        ranker_split,
        CharacterTable(files[tables.CHARACTERS]),
        Lexicon(files[tables.WORDS], files[tables.WORD_ATTRIBUTES]),
    )
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(directory / name, content)


def quantise_model(model: ModelFolder, rescorer: str | None, data: Data, directory: Path) -> ModelFolder:
    texts = data.list_sentences() or [pair.target for pair in data.list_pairs()]
    sample = [prepare_text(text) for text in texts[:: 1 + len(texts) // _MAX_CALIBRATION_SENTENCES]]
    return package_networks(model, open_model(rescorer) if rescorer else None, sample, directory)


def fit_decoding(
    model: ModelFolder, data: Data, ranker_split: Split | None, reporter: Reporter
) -> ModelFolder:
    """Fit the rankers, calibration and thresholds in place. With too little data, leave `model` without."""
    cause = f"fewer than {MIN_RANKER_SENTENCES:,} sentences could be held out"
    if ranker_split:
        reporter.write("Fitting the rankers and thresholds.", "正在拟合排序器和阈值。")
        try:
            model = fit_rankers(model, Split(data.pairs, data.text), ranker_split)
        except InputError as error:
            cause = str(error)
        else:
            dev_pairs = [pair for pairs in data.dev.values() for pair in pairs]
            text = ranker_split.text or {"dev": [pair.target for pair in dev_pairs]}
            return fit_thresholds(model, Split(text=text), dev_pairs)
    reporter.write(
        f"The model has no rankers, and uses the network's own probabilities: {cause}.",
        f"留出的数据不足，模型没有排序器，直接使用网络的概率（{cause}）。",
    )
    return model
