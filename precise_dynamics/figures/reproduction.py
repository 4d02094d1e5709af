"""`reproduce`: the papers' figures, with their panels computed in parallel."""

import importlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from operator import methodcaller
from pathlib import Path
from typing import Any

from precise_dynamics.base.budget import Progress
from precise_dynamics.base.display import write_csv
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike, check_writable
from precise_dynamics.base.numbers.exact import Exact, to_count
from precise_dynamics.base.parallel import as_finished, to_jobs
from precise_dynamics.base.text import abbreviate
from precise_dynamics.figures.recipe import Panel, Recipe

FIGURES = {
    "figure1": "paper",
    "figure2": "paper",
    "figure3": "paper",
    "figure4": "paper",
    "log-x2": "paper",
    "scaling": "scaling",
    "open-questions": "open_questions",
    "opgd": "opgd",
}
"""Each figure's name, and the module here that has its recipe."""

MAX_DIGITS = 10_000
_SUFFIXES = (".png", ".pdf", ".csv")
_PROGRESS_UNITS = 1000


def reproduce(
    names: str | int | Iterable[str | int] = (),
    out: PathLike = "figures",
    *,
    digits: Exact = 1000,
    jobs: Exact = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the named figures, or all, as PNG, PDF and CSV in the folder `out`. Return the files.

    `jobs` processes share the work, one for each core by default.
    """
    chosen = _known_names([names] if isinstance(names, str | int) else names)
    digits, jobs = to_count(digits, "digits", MAX_DIGITS), to_jobs(jobs)
    folder = _made_folder(out)
    files = {name: [check_writable(folder / (name + s)) for s in _SUFFIXES] for name in chosen}
    recipes = {name: recipe_of(name, digits) for name in chosen}

    panels = _longest_first(recipes.values())
    spent, whole = [0.0] * len(panels), sum(panel.cost for panel in panels)

    def hear(index: int, share: float) -> None:
        spent[index] = max(spent[index], min(share, 1) * panels[index].cost)
        if progress:
            progress(round(_PROGRESS_UNITS * sum(spent) / whole), _PROGRESS_UNITS)

    data = {}
    hear(0, 0)
    with closing(as_finished(methodcaller("compute"), panels, jobs=jobs, progress=hear)) as results:
        for index, result in results:
            data[panels[index]] = result
            hear(index, 1)
            for name, recipe in list(recipes.items()):
                if all(panel in data for panel in recipe.panels):
                    _write(recipes.pop(name), [data[p] for p in recipe.panels], *files[name])
    return [path for paths in files.values() for path in paths]


def recipe_of(name: str, digits: int) -> Recipe:
    module = importlib.import_module(f"{__package__}.{FIGURES[name]}")
    recipe: Recipe = module.recipe(name, digits)
    return recipe


def _longest_first(recipes: Iterable[Recipe]) -> list[Panel]:
    """Keep each figure's panels together, so that it is drawn while the next one is computed."""
    groups = [sorted(recipe.panels, key=lambda panel: -panel.cost) for recipe in recipes]
    groups.sort(key=lambda panels: -panels[0].cost)
    return list(dict.fromkeys(panel for panels in groups for panel in panels))


def _known_names(names: Iterable[str | int]) -> list[str]:
    chosen = []
    for given in map(str, names):
        name = f"figure{given}" if given.isdigit() else given.lower()
        if name not in FIGURES:
            raise InputError(f"unknown figure {abbreviate(given)!r}; use {', '.join(FIGURES)}")
        chosen.append(name)
    return list(dict.fromkeys(chosen or FIGURES))


def _made_folder(out: PathLike) -> Path:
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise InputError(f"cannot write in {folder}: it is not a folder") from error
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    return folder


def _write(recipe: Recipe, data: Sequence[Any], png: Path, pdf: Path, table: Path) -> None:
    from precise_dynamics.figures.style import save_figure

    figure = recipe.draw(data)
    save_figure(figure, png)
    save_figure(figure, pdf)
    header, *rows = recipe.table(data)
    write_csv(table, header, rows)
