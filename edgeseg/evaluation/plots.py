"""The plots of the experiments and of the benchmark."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Table = Mapping[Any, Mapping[str, object]]
"""Results by a setting or an image, then by method."""

MARKERS = "osD^vP*Xph"


def bars(path: Path, title: str, table: Table, labels: Mapping[str, str]) -> None:
    """One panel for each field in `labels`, with a group of bars for each row of the table."""
    figure, (panels,) = _figure(title, 1, len(labels))
    for axes, (field, label) in zip(panels, labels.items(), strict=True):
        series = _series(table, field)
        width = 0.8 / len(series)
        for index, (name, values) in enumerate(series.items()):
            places = [place - 0.4 + width * (index + 0.5) for place in range(len(table))]
            axes.bar(places, values, width, label=name, color=_colour(index))
        axes.set(ylabel=label, xticks=range(len(table)), xticklabels=list(table))
    _save(figure, path)


def lines(
    path: Path, title: str, tables: Mapping[str, Table], x_label: str, labels: Mapping[str, str]
) -> None:
    """A row of panels for each table, and in it one panel for each field in `labels`."""
    figure, rows = _figure(title, len(tables), len(labels))
    for panels, (heading, table) in zip(rows, tables.items(), strict=True):
        for axes, (field, label) in zip(panels, labels.items(), strict=True):
            for index, (name, values) in enumerate(_series(table, field).items()):
                marker = MARKERS[index % len(MARKERS)]
                axes.plot(
                    list(table), values, marker=marker, fillstyle="none", label=name, color=_colour(index)
                )
            axes.set(title=heading, xlabel=x_label, ylabel=label, xticks=list(table))
    _save(figure, path)


def speeds(path: Path, sizes: Mapping[str, Sequence[Any]], baseline: str) -> None:
    """Processor time of each benchmark row, with a line at the baseline's."""
    figure, (panels,) = _figure("Processor time a frame", 1, len(sizes), height=5.5)
    for axes, (size, rows) in zip(panels, sizes.items(), strict=True):
        for index, start in enumerate(("warm", "cold")):
            timed = [(place, timing) for place, row in enumerate(rows) if (timing := getattr(row, start))]
            places, times = [place for place, _ in timed], [timing.processor_ms for _, timing in timed]
            axes.plot(times, places, MARKERS[index], label=start, color=_colour(index), zorder=3 - index)
        axes.axvline(next(row.cold.processor_ms for row in rows if row.name == baseline), c="grey", ls="--")
        axes.set(title=size, xlabel="ms", xscale="log", yticks=range(len(rows)))
        axes.set_yticklabels([row.name for row in rows])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.invert_yaxis()
    _save(figure, path)


def _series(table: Table, field: str) -> dict[str, list[float]]:
    return {
        name: [getattr(row[name], field) for row in table.values()] for name in next(iter(table.values()))
    }


def _colour(index: int) -> Any:
    """The ten strong colours first, then their pale twins."""
    return colormaps["tab20"]((2 * index + index // 10) % 20)


def _figure(title: str, rows: int, columns: int, height: float = 3.6) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure((4.2 * columns + 2, height * rows), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False).tolist()


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", fontsize="small")
    figure.savefig(path, dpi=110)
