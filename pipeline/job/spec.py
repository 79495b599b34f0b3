"""What every runner is given, and how each reports a failure."""

import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...schemas.documents import Unit
from ...schemas.errors import InkauditError
from ...schemas.policy import Policy
from ...transforms.identify import Reading
from ...transforms.match import References


@dataclass(frozen=True, slots=True)
class Job:
    """The settings of the graph's stages."""

    output: str
    evidence: str | None
    sections: str
    references: References | None
    policy: Policy
    model: str | None
    model_hash: str
    reading: Reading


class Runner(Protocol):
    name: str
    largest_unit: int

    def execute(self, job: Job, units: Sequence[Unit]) -> None:
        """Run the graph. Units lost with a worker may be left undone; any other failure raises."""

    def close(self) -> None: ...


def explain_failure(error: BaseException) -> InkauditError:
    """Find what Beam has wrapped. An unforeseen message could name an account, so its numbers are masked."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    for each in chain:
        if isinstance(each, InkauditError | OSError) and "[while running" not in str(each):
            words = str(each).rstrip(".") + "."
            break
    else:
        message = re.sub(r"\d[\d -]{2,}\d", "#", str(chain[-1]))
        words = f"{type(chain[-1]).__name__}: {message}\n{''.join(traceback.format_tb(chain[-1].__traceback__, -6))}"
    return InkauditError(f"The job failed: {words} What was written is kept, and the same command resumes it.")
