"""`inkaudit compare`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas.errors import InkauditError, UsageError
from .common import ModelOption, PolicyOption, WorkersOption, console, counted, print_refusals, progress_bar

if TYPE_CHECKING:
    from ..comparison import PairResult, PairScores

METHOD_WORDS = {
    "scan": "as images",
    "pen": "as pen traces, by shape and timing",
    "pen_shape": "by shape alone, since one side has no timing",
}


def compare(
    reference: Annotated[str | None, typer.Argument(metavar="REFERENCE", help="The genuine specimen.")] = None,
    questioned: Annotated[str | None, typer.Argument(metavar="QUESTIONED", help="The signature in doubt.")] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the pair's case file, with pictures.")
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="P.csv", help="Score many pairs: a CSV with columns reference, questioned.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="S.csv", help="Where --pairs writes its rows back, with their scores.")
    ] = None,
    pen_matcher: Annotated[
        str | None, typer.Option(metavar="NAME", help="How two pen files are compared. A wrong name lists them all.")
    ] = None,
    policy: PolicyOption = None,
    model: ModelOption = None,
    workers: WorkersOption = None,
) -> None:
    """Compare two signatures, or score a CSV of pairs.

    Each side is a cropped image, a signed page or a pen file. The score runs from 0 to 1; higher is more like the
    signer. The exit status is 0 whatever the decision; with --pairs, it is 0 if any pair was scored.

    \b
    Examples:
      inkaudit compare on-file.png questioned.png --html case.html
      inkaudit compare --pairs pairs.csv --output scores.csv
    """
    from .. import comparison

    if reference and questioned and not (pairs or output):
        result = comparison.compare(reference, questioned, model=model, policy=policy, pen_matcher=pen_matcher)
        _explain(result)
        if html:
            _write_case_file(html, result, reference, questioned)
    elif pairs and output and not (reference or html):
        with progress_bar("Comparing") as progress:
            scores = comparison.compare_pairs(
                pairs, output, model=model, policy=policy, pen_matcher=pen_matcher, workers=workers, progress=progress
            )
        _summarise(scores, output)
    else:
        raise UsageError("Give either REFERENCE and QUESTIONED (and --html, if wanted), or --pairs and --output.")


def _explain(result: "PairResult") -> None:
    from ...models.features import FEATURE_WORDS

    found, limits = result.comparison, result.thresholds
    console.print(f"{result.decision}: {result.reason}", style="bold")
    console.print(f"Score {found.score:.3f} (a match from {limits.accept:g}, a mismatch below {limits.reject:g})")
    console.print(f"Compared {METHOD_WORDS[found.method]}.")
    if found.copied:
        console.print("The questioned signature is a copy of the specimen: nobody signs twice so alike.")
    for name, score in (("Network", found.cnn_score), ("Features", found.feature_score), ("Pen", found.pen_score)):
        if score is not None:
            console.print(f"  {name:<9}{score:.3f}")
    if found.blocks:
        console.print(f"  {'Blocks':<9}{found.blocks_agreeing} of {found.blocks} agree with the specimen")
    if found.contributions:
        console.print("What weighed most:")
    for feature, value in found.contributions:
        side = "for" if value > 0 else "against"
        console.print(f"  {value:+.3f}  {side:<8}{FEATURE_WORDS.get(feature, feature)}")


def _write_case_file(html: str, result: "PairResult", reference: str, questioned: str) -> None:
    from ..report.case_file import write_exhibits
    from ..report.exhibit import exhibit_of

    pair = result.reference, result.questioned
    exhibit = exhibit_of("Questioned signature", *pair, result.comparison, thresholds=result.thresholds)
    write_exhibits(html, "Signature comparison", [exhibit], {"Specimen": reference, "Questioned": questioned})
    console.print(f"Case file: {html}")


def _summarise(scores: "PairScores", output: str) -> None:
    print_refusals(scores.refused)
    scored = len(scores.scores) - len(scores.refused)
    if not scored:
        raise InkauditError("No pair could be scored.")
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(scores.reasons).most_common())
    console.print(f"Scored {scored:,} of {counted(len(scores.scores), 'pair')}: {reasons}. Wrote {output}.")
