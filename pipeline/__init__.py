"""The job, its stores and its commands.

    from inkaudit.pipeline import compare, enroll

    enroll("specimens.csv", "references")
    print(compare("on-file.png", "questioned.png").score)

Each name is imported when first used, so that comparing does not wait for Beam.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .casework import examine
    from .comparison import compare, compare_pairs
    from .demonstration import demo
    from .enrollment import enroll
    from .erasure import erase
    from .evaluation.figures import evaluate
    from .evaluation.thresholds import calibrate
    from .job.driver import run
    from .query import connect
    from .report.run_report import write_report
    from .store import ReferenceStore
    from .training import train
    from .upkeep import reembed, reinstate, revoke

_MODULES = {
    "ReferenceStore": "store",
    "calibrate": "evaluation.thresholds",
    "compare": "comparison",
    "compare_pairs": "comparison",
    "connect": "query",
    "demo": "demonstration",
    "enroll": "enrollment",
    "erase": "erasure",
    "evaluate": "evaluation.figures",
    "examine": "casework",
    "reembed": "upkeep",
    "reinstate": "upkeep",
    "revoke": "upkeep",
    "run": "job.driver",
    "train": "training",
    "write_report": "report.run_report",
}
__all__ = [
    "ReferenceStore",
    "calibrate",
    "compare",
    "compare_pairs",
    "connect",
    "demo",
    "enroll",
    "erase",
    "evaluate",
    "examine",
    "reembed",
    "reinstate",
    "revoke",
    "run",
    "train",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
