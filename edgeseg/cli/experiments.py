"""`edgeseg experiments`: the source papers' experiments, rerun."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer


def command(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Labelled sets of real frames: images/ (or raw16/) beside masks/ (or outlines/)."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the plots and JSON go.")] = Path(
        "experiments"
    ),
    seeds: Annotated[int, typer.Option(min=1, max=100, help="How many random draws each mean has.")] = 3,
) -> None:
    """Rerun the papers' experiments and draw their plots."""
    from edgeseg.evaluation import experiments, output, plots
    from edgeseg.evaluation.labelled import find_sets

    sets = {root: pairs for folder in folders or () for root, pairs in find_sets(folder).items()}
    output.check_output(out / "results.json")

    convergence = experiments.convergence()
    title = "IFS-FCM against FCM"
    cell = "{0.iterations} in {0.time_ms:.2f} ms, {0.same_labels:.0%}"
    _print(f"{title}: iterations, time, and labels that are FCM's", _transposed(convergence), cell)
    plots.bars(out / "convergence.png", title, convergence, {"iterations": "iterations", "time_ms": "ms"})

    noise = experiments.noise(seeds)
    title = "The cameraman under Gaussian noise"
    _print(f"{title}: MAE / SNR in dB, by variance", noise, "{0.mae:.1f} / {0.snr_db:.1f}")
    plots.lines(out / "noise.png", title, {"": noise}, "variance", {"mae": "MAE", "snr_db": "SNR, dB"})

    errors = {"me": "ME", "rae": "RAE", "iou": "IoU"}
    fuzzifier = experiments.fuzzifier(seeds)
    at_2 = {condition: by_m[2] for condition, by_m in fuzzifier.items()}
    _print("Simulated equipment at m = 2: ME, RAE and IoU", at_2, "{0.me:.3f} {0.rae:.2f} {0.iou:.2f}")
    plots.lines(out / "fuzzifier.png", "Simulated equipment", fuzzifier, "m", errors)

    real = {}
    for root, pairs in sets.items():
        name = output.escaped(root.resolve().name)
        name = output.escaped(str(root)) if name in real else name
        real[name] = experiments.real_frames(pairs)
        output.print_scores(f"{name}: means of {len(pairs)} images", real[name])
    if real:
        plots.bars(out / "real.png", "Real frames", real, errors)

    output.write_json(
        out / "results.json", convergence=convergence, noise=noise, fuzzifier=fuzzifier, real=real
    )
    print(f"The plots and results.json are in {out}")


def _transposed(table: Mapping[str, Mapping[str, object]]) -> dict[str, dict[str, object]]:
    return {inner: {outer: table[outer][inner] for outer in table} for inner in next(iter(table.values()))}


def _print(title: str, columns: Mapping[Any, Mapping[str, object]], cell: str) -> None:
    from edgeseg.evaluation.output import print_table

    rows = [(name, *map(cell.format, row.values())) for name, row in _transposed(columns).items()]
    print_table(title, ("", *map(str, columns)), rows)
