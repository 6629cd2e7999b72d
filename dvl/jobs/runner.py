"""Many trials through joblib: a worker per core, one per GPU, or a Dask cluster."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

from joblib import Parallel, delayed, parallel_config

from dvl.devices.choice import choose_device
from dvl.errors import DvlError
from dvl.files import PathLike, write_json
from dvl.jobs.trials import Parcel, Result, Trial, measure_speed
from dvl.notices import notices
from dvl.parallel import available_cores

CONNECT_SECONDS = 4
WORKER_SECONDS = 15


def run_trials(
    trials: Sequence[Trial], folder: PathLike, device: str = "auto", scheduler: str | None = None
) -> list[Result]:
    """Each trial's result. Results are saved in `folder` as they arrive, and never computed twice."""
    files = [Path(folder, f"{trial.parcel().key()}.json") for trial in trials]
    pending = {file: trial for file, trial in zip(files, trials) if not file.exists()}
    if pending:
        with _workers(device, scheduler, len(pending)) as (devices, machines):
            speed = measure_speed("cpu" if scheduler else device)
            minutes = sum(trial.expected_seconds(*speed) for trial in pending.values()) / machines / 60
            notices.info(
                f"{len(pending)} of {len(trials)} runs to do. Estimate: about {max(minutes, 1):.0f} min."
            )
            # joblib would scatter a large argument to one Dask worker, where it would be lost
            # with that worker. Inside a list, it is sent with its task.
            calls = (delayed(_run)(file, [trial.parcel()], devices) for file, trial in pending.items())
            for done, (file, result) in enumerate(
                Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs")(calls), 1
            ):
                write_json(file, result)
                notices.info(f"{done} of {len(pending)}: {pending[file].topology}, AUC {result['auc']:.4f}")
    return [json.loads(file.read_text(encoding="utf-8")) for file in files]


def _run(file: Path, wrapped: list[Parcel], devices: str | SimpleQueue[str]) -> tuple[Path, Result]:
    (parcel,) = wrapped
    if isinstance(devices, str):
        return file, parcel.run(devices)
    device = devices.get()
    try:
        return file, parcel.run(device)
    finally:
        devices.put(device)


@contextmanager
def _workers(
    device: str, scheduler: str | None, tasks: int
) -> Iterator[tuple[str | SimpleQueue[str], float]]:
    """The device that a task asks for, or a queue of free GPUs; and the speed, in local machines."""
    if scheduler:
        with _cluster(scheduler) as threads, parallel_config(backend="dask", n_jobs=-1):
            yield device, min(threads, tasks) / available_cores()
        return
    choice = choose_device(device)
    notices.info(f"Running on {choice.description}.")
    if choice.name == "cpu":
        with parallel_config(backend="loky", n_jobs=min(available_cores(), tasks), max_nbytes=None):
            yield "cpu", 1.2  # whole runs side by side use the cores better than shards do
        return
    from dvl.devices.cuda.startup import working_runtime

    free: SimpleQueue[str] = SimpleQueue()
    for gpu in [choice.gpu] if ":" in device else range(working_runtime().gpus):
        free.put(f"cuda:{gpu}")
    with parallel_config(backend="threading", n_jobs=free.qsize()):
        yield free, free.qsize()


@contextmanager
def _cluster(address: str) -> Iterator[int]:
    try:
        from distributed import Client
    except ImportError:
        raise DvlError("A scheduler needs Dask: pip install '.[dask]' in dvl's folder.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError):
        raise DvlError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or leave SCHEDULER out."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise DvlError(
                f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        yield sum(client.nthreads().values())
