"""Calls on a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.text import abbreviate

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_SECONDS = 600


def as_finished_on(
    scheduler: str,
    function: Callable[[Item], Result],
    items: Sequence[Item],
    on_crash: Callable[[Item, LimitError], Result],
) -> Generator[tuple[int, Result], None, None]:
    """Yield (index, result) as each call finishes. Closing the generator cancels the rest."""
    try:
        from distributed import Client, as_completed
        from distributed.comm.addressing import get_address_host
    except ImportError:
        raise InputError("a scheduler needs Dask; install precise-dynamics[cluster]") from None
    shown = abbreviate(scheduler, 80)
    try:
        get_address_host(scheduler)  # A Client would hang on a misspelt address, even in closing.
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = abbreviate(str(error), 120)
        raise InputError(f"cannot reach a Dask scheduler at {shown}: {cause}") from None
    try:
        futures = client.map(function, items, pure=False)
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise LimitError(f"no worker joined {shown} within {WORKER_SECONDS} seconds") from None
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in as_completed(futures, loop=client.loop):
            index = indices[future.key]
            try:
                result = future.result()
            except Exception as error:
                result = on_crash(items[index], LimitError(f"the cluster failed: {error!r}"))
            yield index, result
    finally:
        client.close()
