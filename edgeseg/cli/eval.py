"""`edgeseg eval`: accuracy on a labelled folder."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edgeseg.cli.options import with_settings
from edgeseg.errors import EdgesegError, SourceError
from edgeseg.settings import Settings

METHODS = Annotated[
    list[str] | None,
    typer.Option(
        "--method", "--methods", metavar="NAME", help="Repeat it, join names by commas, or say all."
    ),
]
JSON = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write JSON. With -, print it in place of the table.")
]


@with_settings(target="clustering.target")
def command(
    settings: Settings,
    images: Annotated[Path, typer.Argument(help="A folder of thermal images.")],
    masks: Annotated[Path, typer.Argument(help="A folder of true masks, named like the images.")],
    methods: METHODS = None,
    json: JSON = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a contact sheet.")] = None,
) -> None:
    """Score methods on labelled images, beside Otsu."""
    import cv2

    from edgeseg.evaluation import output
    from edgeseg.evaluation.contact_sheet import ContactSheet
    from edgeseg.evaluation.labelled import pair_files
    from edgeseg.evaluation.scoring import Scorer, mean_scores, segmenters_for

    clustering = settings.clustering
    scorer = Scorer(segmenters_for(methods or [clustering.method], clustering), clustering.target)
    pairs, skipped = pair_files(images, masks)
    output.check_output(json)
    output.check_output(sheet, ".png", ".jpg", ".jpeg")

    by_image, contact_sheet = {}, ContactSheet()
    for pair in output.with_progress(pairs, "Scoring"):
        try:
            pixels, truth = pair.read(settings)
        except (EdgesegError, OSError) as error:
            skipped.append(str(error))
            continue
        name = output.escaped(pair.image.name)
        by_image[name], found = scorer.score(pixels, truth)
        if sheet:
            contact_sheet.add(name, pixels, truth, found, by_image[name])
    if not by_image:
        raise SourceError(f"none of the {len(pairs)} pairs can be scored; the last: {skipped[-1]}")

    skipped = [output.escaped(problem) for problem in skipped]
    for problem in skipped:
        print(f"Skipped {problem}", file=sys.stderr)
    means = mean_scores(by_image.values())
    if json != output.STANDARD_OUTPUT:
        output.print_scores(f"Means of {len(by_image)} images; {len(skipped)} skipped", means)
    if json:
        output.write_json(json, means=means, images=by_image, skipped=skipped)
    if sheet:
        sheet.write_bytes(cv2.imencode(sheet.suffix, contact_sheet.picture())[1].tobytes())
