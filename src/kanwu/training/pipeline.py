"""Builds a model from a recipe: the data, the recipes that it depends on, its network, and the fitting."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs

from kanwu.errors import InputError
from kanwu.io.encoding import read_text
from kanwu.models.folder import CARD, ModelFolder
from kanwu.training.data.dataloader import CorruptionDataset
from kanwu.training.data.loading import Data, Files, load_data
from kanwu.training.export import export_model
from kanwu.training.fitting.splits import Split
from kanwu.training.fitting_steps import fit_decoding, hold_out_ranker_data, quantise_model, write_tables
from kanwu.training.initialisation import build_network
from kanwu.training.recipe import RECIPE_PREFIX, Recipe, load_recipe
from kanwu.training.reporter import Reporter
from kanwu.training.run_directory import RunDirectory, check_is_empty
from kanwu.training.trainer import Trainer


def train(
    recipe: Recipe,
    files: Files,
    output_directory: Path,
    *,
    threads: int | None = None,
    device: str = "auto",
    max_steps: int | None = None,
    reporter: Reporter | None = None,
) -> None:
    """Train into `output_directory`, or resume the same run there.

    `device` is "cpu", or "auto" for a GPU if there is one. `max_steps` limits each recipe of the chain.
    Nothing is written before the recipe, the data and the first base have been validated.
    """
    Pipeline(recipe, files, output_directory, threads, device, max_steps, reporter).run()


def export_checkpoint(output_directory: Path, destination: Path) -> ModelFolder:
    """Write the last checkpoint of the run in `output_directory`, which may be in progress, as a model."""
    run = RunDirectory(output_directory)
    if not run.checkpoint.exists():
        raise InputError(
            f"{output_directory}: contains no checkpoint of an unfinished run",
            zh=f"{output_directory}：没有未完成任务的检查点",
        )
    check_is_empty(destination)
    recipe = Recipe.model_validate(run.read_description()["recipe"])
    resolved = _resolve_references(recipe, run.locate_dependency)
    network, base = build_network(resolved, tables_directory=run.tables if recipe.fitting.tables else None)
    return export_model(network, base, recipe, run.restore_checkpoint(network), destination)


class Pipeline:
    """One invocation of `train`. A subclass may replace `prepare_data` and `finish_model`."""

    def __init__(
        self,
        recipe: Recipe,
        files: Files,
        output_directory: Path,
        threads: int | None,
        device: str,
        max_steps: int | None,
        reporter: Reporter | None,
    ) -> None:
        self.recipe, self.files, self.threads, self.max_steps = recipe, files, threads, max_steps
        # The buffers are large and need no broadcast, and MISpeller's generator is unused in some steps.
        options = DistributedDataParallelKwargs(broadcast_buffers=False, find_unused_parameters=True)
        self._accelerator = Accelerator(cpu=device == "cpu", kwargs_handlers=[options])
        self.reporter = reporter if reporter and self._accelerator.is_main_process else Reporter()
        self._run = RunDirectory(output_directory)
        self._ranker_split: Split | None = None

    def run(self) -> None:
        if self.threads:
            torch.set_num_threads(self.threads)
        run, path = self._run, self._run.directory
        run.check_is_available(self._describe(self.recipe))
        if run.is_finished:
            self.reporter.write(
                f"{path} already contains this run's model.", f"{path} 中已有此任务训练完成的模型。"
            )
            return
        with ExitStack() as stack:
            model = self._train_recipe(self.recipe, run, (), run.unfinished_model, stack)
            # The other processes must not wait at a barrier, which would time out during fitting.
            self._accelerator.end_training()
            if model:
                self.finish_model(model).rewrite(path, card=read_text(model.path / CARD))
                run.remove_temporary_files()
        self.reporter.write(
            f"Wrote {path}. Use it with --model {path}", f"已写入 {path}，可用 --model {path} 加载。"
        )

    @cached_property
    def data(self) -> Data:
        """Shared by every recipe of the chain, so that none trains on what another holds out."""
        recipe = self.recipe
        dataset = CorruptionDataset(recipe, 0, with_edits=recipe.architecture == "kanwu")
        data = load_data(
            self.files, recipe, lambda texts: dataset.generator.generate_pairs(texts, recipe.seed)
        )
        data = self.prepare_data(data)
        self.reporter.report_data(data)
        return data

    def prepare_data(self, data: Data) -> Data:
        """Return the data that the networks train on: without the part that is held out for the rankers."""
        if self.recipe.architecture != "kanwu":
            return data
        network_data, self._ranker_split = hold_out_ranker_data(data, self.recipe.fitting)
        if self.recipe.fitting.tables:
            self.reporter.write("Building the tables.", "正在构建数据表。")
            write_tables(network_data, self._ranker_split or Split(), self.recipe, self._run.tables)
        return network_data

    def finish_model(self, model: ModelFolder) -> ModelFolder:
        """Return `model`, an exported network, with everything else that the recipe fits."""
        if self.recipe.architecture != "kanwu":
            return model
        fitting = self.recipe.fitting
        if fitting.low_bit:
            rescorer = fitting.rescorer and _resolve_source(fitting.rescorer, self._run.locate_dependency)
            self.reporter.write("Quantising the weights.", "正在量化权重。")
            model = quantise_model(model, rescorer, self.data, self._run.unfinished_model / "low-bit")
        return fit_decoding(model, self.data, self._ranker_split, self.reporter) if fitting.rankers else model

    @cached_property
    def _checksums(self) -> dict[str, list[str]]:
        return self.files.compute_checksums()

    def _describe(self, recipe: Recipe) -> dict[str, Any]:
        return {
            "recipe": recipe.limit_steps(self.max_steps).model_dump(mode="json"),
            "data": self._checksums,
            "processes": self._accelerator.num_processes,
        }

    def _train_recipe(
        self,
        recipe: Recipe,
        run: RunDirectory,
        dependents: tuple[str, ...],
        destination: Path,
        stack: ExitStack,
    ) -> ModelFolder | None:
        """Export the network to `destination`. The main process returns it, and adds its lock to `stack`."""
        recipe, accelerator, data = recipe.limit_steps(self.max_steps), self._accelerator, self.data
        resolved = _resolve_references(recipe, lambda name: self._train_dependency(name, dependents))
        tables_directory = self._run.tables if self.recipe.fitting.tables else None
        trainer = Trainer(resolved, data, accelerator, run, self.reporter, tables_directory)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            stack.callback(run.acquire_lock(self._describe(recipe)).release)
        progress, model = trainer.fit(), None
        if accelerator.is_main_process:
            name = run.directory.absolute().name
            model = export_model(trainer.network, trainer.base, recipe, progress, destination, name)
        accelerator.free_memory()
        accelerator.wait_for_everyone()
        return model

    def _train_dependency(self, name: str, dependents: tuple[str, ...]) -> Path:
        if name in dependents:
            raise InputError(f"{name}: the recipe depends on itself", zh=f"{name}：配方依赖于自身")
        recipe, run = load_recipe(name), RunDirectory(self._run.locate_dependency(name))
        run.check_is_available(self._describe(recipe))
        if not run.is_finished:
            with ExitStack() as stack:
                if self._train_recipe(recipe, run, (*dependents, name), run.directory, stack):
                    run.remove_temporary_files()
            self.reporter.write(f"Finished the recipe {name}.", f"配方 {name} 已完成。")
        return run.directory


def _resolve_source(source: str, get_result: Callable[[str], Path]) -> str:
    return str(get_result(source.removeprefix(RECIPE_PREFIX))) if source.startswith(RECIPE_PREFIX) else source


def _resolve_references(recipe: Recipe, get_result: Callable[[str], Path]) -> Recipe:
    """Return `recipe` with each `recipe:NAME` replaced by the directory that `get_result(NAME)` returns."""
    changes: dict[str, Any] = {"base": _resolve_source(recipe.base, get_result)}
    if distillation := recipe.distillation:
        teacher = _resolve_source(distillation.teacher, get_result)
        changes["distillation"] = distillation.model_copy(update={"teacher": teacher})
    return recipe.model_copy(update=changes)
