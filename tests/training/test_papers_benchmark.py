"""benchmarks/papers_data.py against a loopback server, and benchmarks/papers.py on a tiny network."""

import hashlib
import importlib
import pickle
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner
from training.support import PAIRS, SOURCES, TARGETS, list_overrides, write_pairs

from kanwu.cli.app import app

PREPARED = "".join(f"{source}\t{target}\n" for source, target in PAIRS).encode()


@pytest.fixture
def import_benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.fixture
def papers_data(import_benchmark, monkeypatch):
    module = import_benchmark("papers_data")
    checksum = hashlib.sha256(PREPARED).hexdigest()
    datasets = [replace(dataset, sha256=dataset.sha256 and checksum) for dataset in module.DATASETS]
    monkeypatch.setattr(module, "DATASETS", datasets)
    return module


def make_original(path, protocol=3):
    """Return PAIRS in the format of the file at `path` in its repository."""
    if path.endswith(".pkl"):
        # Equal strings are one object, which a pickle stores as a reference.
        rows = [{"id": "A1", "src": s, "tgt": s if s == t else t, "src_idx": [1, 2]} for s, t in PAIRS]
        return pickle.dumps(rows, protocol)
    if path.endswith(".para"):
        return "".join(
            f"{index}\t{source}\t{target}\n" for index, (source, target) in enumerate(PAIRS)
        ).encode()
    return "\n".join(SOURCES if "error" in path else TARGETS).encode()


def write_originals(datasets, locate_repository):
    for dataset in datasets:
        for path in dataset.paths:
            (locate_repository(dataset) / path).parent.mkdir(parents=True, exist_ok=True)
            (locate_repository(dataset) / path).write_bytes(make_original(path))


@pytest.fixture
def mirror(papers_data, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    root = tmp_path / "mirror"
    write_originals(papers_data.DATASETS, lambda dataset: root / dataset.repository / dataset.commit)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_data_is_downloaded_at_pinned_commits(papers_data, mirror, tmp_path, capsys):
    assert papers_data.main([str(tmp_path / "data"), "--mirror", mirror]) == 0
    assert [path.read_bytes() for path in tmp_path.glob("data/pairs/*/*.tsv")] == [PREPARED] * 7
    assert TARGETS[0] in (tmp_path / "data/corpus/news.crud_rag.txt").read_text("utf-8")
    assert capsys.readouterr().out.count("licence: ") == 8


def test_changed_or_missing_originals_are_reported_and_not_written(papers_data, mirror, tmp_path, capsys):
    next(tmp_path.rglob("*.para")).write_text("1\t甲\t乙\n", "utf-8")
    next(tmp_path.rglob("train13_error.txt")).unlink()
    assert papers_data.main([str(tmp_path / "data"), "--mirror", mirror]) == 2
    errors = capsys.readouterr().err
    assert "yacsc/dev.tsv: its SHA-256 is" in errors
    assert "sighan13/train.tsv: HTTP Error 404" in errors
    assert len(list(tmp_path.glob("data/pairs/*/*.tsv"))) == 5


def test_data_is_prepared_from_clones_or_prepared_copies(papers_data, tmp_path):
    write_originals(papers_data.DATASETS, lambda dataset: tmp_path / "clones" / Path(dataset.repository).name)
    assert papers_data.main([str(tmp_path / "first"), "--from", str(tmp_path / "clones")]) == 0
    assert papers_data.main([str(tmp_path / "second"), "--from", str(tmp_path / "first")]) == 0
    assert (tmp_path / "second/pairs/sighan15_realise/test.tsv").read_bytes() == PREPARED


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_realise_files_of_every_protocol_are_read(papers_data, protocol):
    assert papers_data.convert_realise([make_original("a.pkl", protocol)]) == PREPARED


def test_checksums_match_the_public_data(import_benchmark, shared_data):
    for dataset in import_benchmark("papers_data").DATASETS:
        if dataset.sha256:
            assert hashlib.sha256((shared_data / dataset.output).read_bytes()).hexdigest() == dataset.sha256


@pytest.fixture
def data_directory(tmp_path):
    files = [f"sighan{year}{suffix}.tsv" for year in (13, 14, 15) for suffix in ("/train", "_realise/test")]
    for name in (*files, "yacsc/dev.tsv"):
        (tmp_path / "pairs" / name).parent.mkdir(parents=True)
        write_pairs(tmp_path / "pairs" / name, PAIRS[:3] if "train" in name else PAIRS[3:])
    return tmp_path


def test_changed_settings_or_data_get_a_new_run(import_benchmark, data_directory, tmp_path):
    papers = import_benchmark("papers")

    def locate_run(*overrides, system=papers.SLIK):
        return papers.Experiment(data_directory, tmp_path, overrides).locate_run(system)

    runs = [locate_run(), locate_run(), locate_run("seed=1"), locate_run(system=papers.ABLATIONS[0].system)]
    write_pairs(data_directory / "pairs/sighan13/train.tsv", PAIRS[:2])
    assert runs[0] == runs[1]
    assert len({*runs, locate_run()}) == 4
    other_start = papers.Experiment(data_directory, tmp_path, (), ["seed=1"]).locate_run(papers.SLIK)
    assert other_start != locate_run()


def test_the_systems_share_one_start(import_benchmark, data_directory, tmp_path, monkeypatch):
    papers, commands = import_benchmark("papers"), []

    def record_training(_, recipe, __, directory, *options):
        commands.append((recipe, directory, options))
        directory.mkdir(parents=True)
        (directory / papers.MANIFEST).touch()

    monkeypatch.setattr(papers, "run_kanwu", record_training)
    experiment = papers.Experiment(data_directory, tmp_path, ["seed=1"], ["seed=2"])
    experiment.train(papers.BERT)
    experiment.train(papers.SLIK)
    (start, start_directory, start_options), *systems = commands
    assert [start, *(recipe for recipe, _, _ in systems)] == ["warm-start", "bert-warm", "slik-warm"]
    assert "seed=2" in start_options
    assert all({"seed=1", f"base={start_directory}"} <= set(options) for _, _, options in systems)


@pytest.mark.usefixtures("isolated_network_cache")
def test_comparison_writes_the_docs_only_on_request(
    import_benchmark, data_directory, base, monkeypatch, capsys
):
    papers, commands = import_benchmark("papers"), []

    def run_in_process(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
        commands.append(arguments[0] if "--predictions" not in arguments else "score")
        return result.stdout

    page = data_directory / "papers.md"
    page.write_bytes(original := papers.PAGE.read_bytes())
    monkeypatch.setattr(papers, "PAGE", page)
    monkeypatch.setattr(papers, "run_kanwu", run_in_process)
    arguments = [
        data_directory,
        data_directory / "work",
        *papers.repeat_option("--set", list_overrides(base)),
    ]
    papers.main(list(map(str, arguments)))
    assert "| SLIK − BERT | " in capsys.readouterr().out
    assert commands.count("train") == 8
    assert page.read_bytes() == original

    commands.clear()
    papers.main([*map(str, arguments), "--only", "ablations", "--write-docs"])
    assert set(commands) == {"score"}
    assert "| MISpeller with one round | " in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ([(-3, -1), (-1, 1)], "supported"),
        ([(1, 2)], "contradicted"),
        ([(-1, 1)], "undecided"),
        ([(-3, -1), (1, 2)], "undecided"),
    ],
)
def test_ablation_verdict(import_benchmark, intervals, expected):
    assert import_benchmark("papers").judge_ablation([{"interval": item} for item in intervals]) == expected
