"""Lists the steps that a workflow has left, each with its time of compiling or on the GPU."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from eccbench import toolkit
from eccbench.analysis.data import runs
from eccbench.build.compile import is_built
from eccbench.build.plan import Plan, Shape
from eccbench.build.unit import Unit
from eccbench.catalog import workloads
from eccbench.errors import UsageError, unknown
from eccbench.measure import cpu, recording
from eccbench.measure.job import Job
from eccbench.microbench import lab
from eccbench.records import Device
from eccbench.records.applications import APPLICATIONS
from eccbench.records.cpu import CPU, Library
from eccbench.records.kernels import KERNELS
from eccbench.records.kind import RecordKind, RecordType
from eccbench.records.lab import LAB
from eccbench.settings import Settings
from eccbench.workflow import stamps
from eccbench.workflow.context import Context
from eccbench.workflow.events import BUILD_THREADS, title
from eccbench.workflow.job_time import History, measuring_seconds, profiling_seconds

# nvcc 13.0 takes about this many seconds on one core, for a cubin and for each of its instructions.
_CUBIN, _INSTRUCTION = 0.6, 0.0007
# A record counts only the main kernel of a pipeline, whose whole cubin takes this much longer.
_PIPELINE_OVER_KERNEL = 5
# A step starts Python before it takes the GPU.
_START = 1.5
# Each point of an experiment is assembled and emulated. On the GPU, it then loads a cubin, and
# downloads and checks the registers of every thread.
_LAB_PREPARATION, _LAB_POINT = 0.03, 0.006
# A CPU baseline takes about this many samples to warm up and to find the length of a sample.
_CPU_CALIBRATION = 3
_TAKE_THE_CPU = ("cpu_baseline", "workload")


class Step(NamedTuple):
    rule: str
    # This is the rule's message, by which the step is known while it runs.
    title: str
    name: str
    variants: int | None = None
    # These are the seconds of one core.
    compile_seconds: float = 0
    # The GPU is in use for this long, or must wait for a measurement on the CPU.
    gpu_seconds: float = 0
    # Whether all that the step measures has a record from this card.
    recorded: bool = True
    # The step needs this long before it takes the GPU.
    start_seconds: float = _START


def _records(kind: RecordKind[RecordType], settings: Settings, out: Path) -> list[RecordType]:
    """The recorded results, and then the user's."""
    sources = runs.with_recorded(out / settings.results, ())
    return [kind.read(path) for source in sources for path in kind.find(source.folder)]


def recorded_card(name: str | None, settings: Settings, out: Path) -> Device:
    """The card whose name contains this one, or by default the card with the most records."""
    origins = (o for record in _records(KERNELS, settings, out) for o in record.provenances())
    devices = [origin.device for origin in origins if origin.device.backend == "cuda"]
    counts = Counter(device.name for device in devices)
    if not counts:
        raise UsageError("There is no recorded run from which to estimate.")
    wanted = (name or counts.most_common(1)[0][0]).casefold()
    found = {d.name: d for d in devices if wanted in (d.name.casefold(), d.folder)}
    found = found or {d.name: d for d in devices if wanted in d.name.casefold()}
    if not found:
        raise unknown("GPU", wanted, counts)
    if len(found) > 1:
        raise UsageError(f"Several cards match {name}. Choose from: {', '.join(found)}.")
    return found.popitem()[1]


@dataclass(frozen=True)
class Estimate:
    context: Context
    out: Path

    @cached_property
    def _history(self) -> History:
        return History(_records(KERNELS, self.context.settings, self.out))

    def _in_out(self, settings: Settings) -> Settings:
        return settings.model_copy(update={"results": str(self.out / settings.results)})

    def _has_stamp(self, model: str, name: str, step: str) -> bool:
        return stamps.is_whole(self.out / stamps.path(model, name, step), self.out)

    def _compiling(self, builds: Iterable[tuple[str, Plan, Shape]], card: Device) -> float:
        """The time for the builds that the cache lacks, from their recorded instruction counts."""
        total = 0.0
        for name, plan, shape in builds:
            if not is_built(Unit(plan), card.target, shape):
                parts = name.split(".", 2)
                entry = self._history.nearest(parts, card, 1) if len(parts) == 3 else None
                code = entry.result.code if entry else None
                each = _INSTRUCTION * (_PIPELINE_OVER_KERNEL if plan.schedule else 1)
                total += _CUBIN + each * (sum(code.opcodes.values()) if code else 0)
        return total

    def _of_job(self, model: str, job: Job) -> Iterator[Step]:
        card, history, on_gpu = job.device, self._history, model in self.context.gpus
        recorded = all(history.has(benchmark, card) for benchmark in job.benchmarks)

        def step(rule: str, compiling: float = 0, gpu: float = 0) -> Step:
            said = title(rule, job=job.name, model=model)
            return Step(rule, said, job.name, len(job.benchmarks), compiling, gpu, recorded)

        if compiling := self._compiling(job.builds, card) if on_gpu else 0:
            yield step("build", compiling)
        in_out = Job(job.benchmarks, card, self._in_out(job.settings))
        # To compare a record with code that is not in the cache would mean to compile it.
        done = not compiling and recording.is_recorded(in_out)
        if not done:
            yield step("measure", gpu=measuring_seconds(job, history) if on_gpu else 0)
        profiled = done and self._has_stamp(model, job.name, "profiled")
        # A card that is not in this machine is taken to have Nsight Compute beside it.
        profiler = self.context.is_planned_only or toolkit.find("ncu")
        if on_gpu and self.context.settings.profile and not profiled:
            yield step("profile", gpu=profiling_seconds(job, history) if profiler else 0)

    def _experiments(self) -> Iterator[Step]:
        settings = self.context.settings
        records = _records(LAB, settings, self.out) if self.context.experiments else []
        for model, name in self.context.experiments:
            if not lab.is_recorded(name, self.context.models[model], self._in_out(settings)):
                points = [len(record.points) for record in records if record.experiment == name]
                count = max(points, default=0)
                seconds, start = _LAB_POINT * count, _START + _LAB_PREPARATION * count
                said = title("experiment", experiment=name, model=model)
                yield Step("experiment", said, name, None, 0, seconds, bool(points), start)

    def _cpu_baseline(self, library: Library) -> Step:
        settings = self.context.settings
        records = [r for r in _records(CPU, settings, self.out) if r.library == library]
        present = self.context.is_planned_only or not cpu.why_absent(library)
        timings = records[-1].timings if records and present else []
        sample = sum(max(timing.samples, default=0) for timing in timings)
        seconds = sample * (settings.min_samples + _CPU_CALIBRATION)
        said = title("cpu_baseline", library=library)
        return Step("cpu_baseline", said, library, None, 0, seconds, bool(records))

    def _application(self, model: str, name: str) -> Step:
        card, chosen = self.context.models[model], workloads.select([name])
        said = title("workload", workload=name, model=model)
        if card.backend == "host":
            return Step("workload", said, name, len(chosen))
        known = _records(APPLICATIONS, self.context.settings, self.out)
        records = {r.name: r for r in known if r.provenance.device.backend == "cuda"}
        found = [records[workload.name] for workload in chosen if workload.name in records]
        # Each size has a warm-up before its samples.
        seconds = sum(_START + sum(p.samples) + p.samples[0] for r in found for p in r.points)
        # The applications are slow to import, and most workflows do not need them.
        from eccbench.apps.fingerprints import kernel_builds

        builds = [(name, *build) for w in chosen for build in kernel_builds(w)]
        compiling, recorded = self._compiling(builds, card), len(found) == len(chosen)
        return Step("workload", said, name, len(chosen), compiling, seconds, recorded)

    def _disassemblies(self) -> Iterator[Step]:
        context = self.context
        for architecture in context.architectures:
            # A listing for the card's architecture uses the cubins of the jobs.
            builds = [
                build
                for build in context.disassembled
                if not any(
                    job.device.target == architecture and build[2] in job.shapes
                    for job in context.jobs.values()
                )
            ]
            card = Device.of_architecture(architecture)
            if seconds := self._compiling(builds, card):
                said = title("disassemble", architecture=architecture)
                yield Step("disassemble", said, architecture, len(builds), seconds)

    def steps(self) -> Iterator[Step]:
        context, settings = self.context, self.context.settings
        yield from self._disassemblies()
        for (model, _), job in context.jobs.items():
            yield from self._of_job(model, job)
        yield from self._experiments()
        for library in settings.cpu_baselines if context.cards else ():
            if not self._has_stamp(stamps.CPU, library, "timed"):
                yield self._cpu_baseline(library)
        for model in context.models:
            for name in settings.workloads:
                if not self._has_stamp(model, name, "served"):
                    yield self._application(model, name)


def compile_seconds(steps: Sequence[Step], cores: int) -> float:
    """The time on the clock. One step compiles on a few cores, and the steps run side by side."""
    times = [step.compile_seconds for step in steps]
    return max(sum(times) / cores, max(times, default=0) / min(cores, BUILD_THREADS))


def gpu_seconds(steps: Sequence[Step], cards: int) -> float:
    """The time on the clock. The cards share the steps, except those that take the whole CPU.

    While one step has a card, the next ones start. So of those starts, only the first counts.
    """
    timed = [step for step in steps if step.gpu_seconds]
    alone = sum(s.start_seconds + s.gpu_seconds for s in timed if s.rule in _TAKE_THE_CPU)
    if not (shared := [step for step in timed if step.rule not in _TAKE_THE_CPU]):
        return alone
    in_turn = _START + sum(step.gpu_seconds for step in shared) / max(cards, 1)
    return alone + max(in_turn, *(step.start_seconds + step.gpu_seconds for step in shared))
