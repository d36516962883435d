"""Runs experiments on the GPU, and writes a record for each."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from pathlib import Path
from statistics import median_low

from eccbench import records
from eccbench.backends import exclusive, open_backend
from eccbench.digests import code_of, digest
from eccbench.errors import EccbenchError
from eccbench.measure.provenance import provenance
from eccbench.microbench import bandwidths, clocks, l1, l2, loops, sources
from eccbench.microbench.bench import Bench, Image, Trial, opened, workshop
from eccbench.microbench.experiments import COMPILER_CAN_BUILD, TRIALS, Writer
from eccbench.microbench.sequences import compiled, patterns, rewriter
from eccbench.microbench.sequences.patterns import KINDS
from eccbench.records import Device
from eccbench.records.lab import LAB, LATENCY, Cycles, Experiment, LabRecord, Point
from eccbench.sass import isa
from eccbench.settings import Settings

# The experiments that are CUDA kernels, each with its `texts`, `measure` and `fingerprint_parts`.
KERNELS = {"l2": l2, "l1": l1, "bandwidths": bandwidths, "clocks": clocks, "loops": loops}


def _latency(bench: Bench, probe: Trial, image: Image | isa.UnbuildableError) -> Point:
    """The smallest stall count that gives the right value in every warp, as all larger ones do."""
    labels = {**probe.labels, "warps": 1}
    if isinstance(image, isa.UnbuildableError):
        return Point(labels=labels, skipped=str(image))
    with bench.alone():
        wrong = {number & ~1 for number in bench.launch(probe, image, 1).wrong_registers}
    stalls = range(1, isa.MOST_STALL + 1)
    least = 1 + max((s for s in stalls if patterns.probed_register(s) in wrong), default=0)
    if least not in stalls:
        return Point(labels=labels, error="wrong values at every stall count")
    return Point(labels=labels, cycles=Cycles.of([least]))


def _latencies(bench: Bench, writer: Writer, probes: list[Trial]) -> list[Point]:
    found = [_latency(bench, *pair) for pair in zip(probes, bench.images(probes), strict=True)]
    latencies = {p.labels["instruction"]: p.cycles for p in found if p.labels["measure"] == LATENCY}
    # What was not probed waits behind a barrier.
    stalls: dict[str, int | None] = {name: None for name in KINDS if name not in latencies}
    stalls |= {str(name): int(cycles.median) for name, cycles in latencies.items() if cycles}
    return found + bench.run([writer.dependent(*pair) for pair in stalls.items()])


@cache
def _trials(experiment: Experiment, target: str, by_compiler: bool) -> list[Trial]:
    return [*TRIALS[experiment](Writer(target, by_compiler))]


def _is_skipped(experiment: Experiment, by_compiler: bool) -> bool:
    return by_compiler and experiment not in COMPILER_CAN_BUILD


def _points(bench: Bench, experiment: Experiment) -> list[Point]:
    if experiment in KERNELS:
        return [*KERNELS[experiment].measure(bench)]
    if _is_skipped(experiment, bench.by_compiler):
        return [Point(labels={}, skipped="it needs exact sequences, and these are compiler-built")]
    writer, trials = (
        Writer(bench.target, bench.by_compiler),
        _trials(experiment, bench.target, bench.by_compiler),
    )
    return _latencies(bench, writer, trials) if experiment == "latencies" else bench.run(trials)


@cache
def fingerprint(experiment: Experiment, target: str, by_compiler: bool) -> str:
    """A digest of the instructions that run, and of the kernel around them."""
    if experiment in KERNELS:
        return digest(KERNELS[experiment].fingerprint_parts())
    writer, parts = Writer(target, by_compiler), [code_of(rewriter.skeleton_text(0))]
    if by_compiler:
        parts = [sources.code("sequences/compiled.cu"), str(compiled.PTX)]
    chains = [
        writer.dependent(name, s) for name in KINDS for s in (None, 1) if experiment == "latencies"
    ]
    trials = (
        [] if _is_skipped(experiment, by_compiler) else _trials(experiment, target, by_compiler)
    )
    for trial in (*trials, *chains):
        words = [s.word(target) for s in dict.fromkeys(trial.body[: patterns.SLOTS // 4])]
        parts.append(str([trial.labels, [*trial.warps], len(trial.body), trial.trips, words]))
    return digest(parts)


def needs_compiler(target: str) -> bool:
    return isa.number_of(target) not in rewriter.ARCHITECTURES


def _record(bench: Bench, experiment: Experiment) -> LabRecord:
    bench.timings.clear()
    try:
        points = _points(bench, experiment)
    except EccbenchError as error:
        points = [Point(labels={}, error=f"it stopped: {error}")]
    reported = [timing.sm_clock_mhz for timing in bench.timings if timing.sm_clock_mhz]
    return LabRecord(
        format=records.FORMAT,
        experiment=experiment,
        provenance=provenance(bench.backend.device, {"seed": bench.seed}),
        fingerprint=fingerprint(experiment, bench.target, bench.by_compiler),
        built_by="compiler" if bench.by_compiler or experiment in KERNELS else "rewriter",
        sm_clock_mhz=median_low(reported) if reported else None,
        throttled_by=sorted({cause for timing in bench.timings for cause in timing.throttled_by}),
        points=points,
    )


def is_recorded(experiment: Experiment, device: Device, settings: Settings) -> bool:
    """Whether there is a record from this code, compiler and seed."""
    path = LAB.path(Path(settings.results), device, experiment)
    if not path.exists():
        return False
    record, now = LAB.read(path), provenance(device, {"seed": settings.seed})
    code = fingerprint(experiment, device.target, needs_compiler(device.target))
    return record.fingerprint == code and record.provenance.same_method(now) and not record.stopped


def _stored(bench: Bench, experiment: Experiment, settings: Settings) -> tuple[Path, LabRecord]:
    path = LAB.path(Path(settings.results), bench.backend.device, experiment)
    # A folder that cannot be written should not cost a measurement.
    path.parent.mkdir(parents=True, exist_ok=True)
    # An experiment that stopped does not replace what an earlier run gave.
    if not (record := _record(bench, experiment)).stopped or not path.exists():
        record.write(path)
    return path, record


def run(
    experiments: Iterable[Experiment], settings: Settings, *, by_compiler: bool = False
) -> Iterator[tuple[Path, LabRecord]]:
    """Yields each record once it is stored."""
    backend = open_backend("cuda")
    by_compiler |= needs_compiler(backend.device.target)
    with opened(backend, settings.seed, by_compiler=by_compiler) as bench:
        yield from (_stored(bench, experiment, settings) for experiment in experiments)


def run_on(
    model: Device, card: AbstractContextManager[None], experiment: Experiment, settings: Settings
) -> tuple[Path, LabRecord]:
    """Takes a card of that model only once the sequences are built, which is most of the time."""
    by_compiler = needs_compiler(model.target)
    with ExitStack() as held, workshop(model.target, settings.seed, by_compiler) as shop:
        if experiment in TRIALS and not _is_skipped(experiment, by_compiler):
            # An error comes up again below, and is recorded there.
            with suppress(EccbenchError):
                shop.images(_trials(experiment, model.target, by_compiler))
        held.enter_context(card)
        with exclusive("cuda"):
            backend = open_backend("cuda")
        return _stored(shop.bench(backend), experiment, settings)
