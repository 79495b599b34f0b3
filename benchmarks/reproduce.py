"""Run a published method under its paper's own protocol. The last line printed is JSON, in percent but for AUC."""

import argparse
import json
from pathlib import Path
from typing import Any


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    methods = parser.add_subparsers(dest="method", required=True)
    blocks = methods.add_parser("blocks", help="a network for one writer, on rotated blocks (Kao and Wen)")
    features = methods.add_parser("features", help="23 features in a forest and an SVM (ForgeXplain)")
    stability = methods.add_parser("stability", help="stability regions and stroke duration, for pen traces")
    for method in (blocks, features, stability):
        method.add_argument("--data", type=Path, required=True, help="the folder of the public data sets")
    blocks.add_argument(
        "--networks",
        nargs="*",
        default=["fast", "fast_ink", "inception_v3"],
        help="NAME_ink drops the greys; none: the pipeline alone",
    )
    blocks.add_argument("--forgers", nargs="+", type=int, choices=range(4), help="0 generates the forgeries")
    blocks.add_argument("--paper", action="store_true", help="every block and the paper's optimiser: hours a run")
    blocks.add_argument("--weights", help="as for `inkaudit casework`, with one network")
    blocks.add_argument("--work", type=Path, default=Path("build/reproduce"), help="checkpoints, for resuming")
    return parser.parse_args()


def reproduce(method: str, **options: Any) -> dict[str, Any]:
    if method == "blocks":
        import reproduce_blocks

        return reproduce_blocks.reproduce(**options)
    if method == "features":
        import reproduce_features

        return reproduce_features.reproduce(**options)
    import reproduce_stability

    return reproduce_stability.reproduce(**options)


if __name__ == "__main__":
    arguments = parse_arguments()
    if not arguments.data.is_dir():
        raise SystemExit(f"There is no folder {arguments.data}.")
    print(json.dumps(reproduce(**vars(arguments))))
