"""Running a function over many images on every core."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch

_CHUNK = 32


def in_parallel[T, R](function: Callable[[T], R], inputs: Sequence[T]) -> Iterator[R]:
    """Results in order, with only a few chunks in memory at a time.

    Threads are enough, as codecs and hashes release the GIL, and they need no start method.
    """
    # torchrun gives each process one thread, but the others wait while one of them decodes.
    workers = (os.cpu_count() or 1) if "LOCAL_RANK" in os.environ else torch.get_num_threads()
    chunk = max(1, min(_CHUNK, len(inputs) // (4 * workers)))

    def work(start: int) -> list[R]:
        return [function(each) for each in inputs[start : start + chunk]]

    pending: deque[Future[list[R]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for start in range(0, len(inputs), chunk):
            pending.append(pool.submit(work, start))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
