"""Run the graph on this machine's cores.

Beam's own multi-process mode listens on every interface, gives each worker one fixed share, and hangs when a worker
dies. Here each process runs the graph on an in-process Beam runner and takes the next unit through a pipe.
"""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from ...schemas.documents import Unit
from ...schemas.errors import InkauditError
from ...transforms.child_process import ChannelClosedError, ChildProcess
from ...transforms.units import LARGEST_UNIT, cost
from .local_worker import drop_unused_worker, start_worker_early, take_worker
from .spec import Job

# A worker's start costs about as much as this many checks.
WORTH_A_WORKER = 300


class LocalRunner:
    name = "local"
    largest_unit = LARGEST_UNIT

    def __init__(self, workers: int, beam_options: Sequence[str] = (), thrifty: bool = False) -> None:
        """If `thrifty`, a small job gets fewer than `workers`."""
        self.workers, self.beam_options, self.thrifty = workers, list(beam_options), thrifty
        self._busy: list[ChildProcess] = []
        start_worker_early()

    def execute(self, job: Job, units: Sequence[Unit]) -> None:
        worth = 1 + sum(cost(piece) for unit in units for piece in unit.pieces) // WORTH_A_WORKER
        workers = min(self.workers, len(units), worth if self.thrifty else self.workers)
        queue = deque(units)
        with ThreadPoolExecutor(workers) as pool:
            lanes = [pool.submit(self._keep_working, job, queue) for _ in range(workers)]
            try:
                for lane in wait(lanes, return_when=FIRST_EXCEPTION).done:
                    lane.result()
            finally:
                queue.clear()
                self.close()

    def close(self) -> None:
        for worker in self._busy:
            worker.process.kill()
        self._busy = []
        drop_unused_worker()

    def _keep_working(self, job: Job, queue: deque[Unit]) -> None:
        """Replace a worker that dies, unless it never got as far as taking a unit."""
        while queue:
            worker = take_worker()
            self._busy.append(worker)
            try:
                if not self._feed(worker, job, queue):
                    return
            finally:
                worker.stop()

    def _feed(self, worker: ChildProcess, job: Job, queue: deque[Unit]) -> int:
        given = 0
        try:
            worker.send((job, self.beam_options))
            while (message := worker.receive()) == "next":
                unit = _take(queue)
                given += unit is not None
                worker.send(unit)
        except ChannelClosedError:
            return given
        if isinstance(message, InkauditError):
            raise message
        return given


def _take(queue: deque[Unit]) -> Unit | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
