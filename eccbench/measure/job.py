"""A job measures one operation on one curve: its variants, batch sizes and memory needs."""

import bisect
import resource
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from eccbench import toolkit
from eccbench.build.compile import build_all, build_library
from eccbench.build.plan import DEFAULT_SHAPE, MAX_ROWS, Plan, Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark, by_job
from eccbench.errors import EccbenchError, KernelError
from eccbench.measure import independent
from eccbench.measure.field_check import interface_plan
from eccbench.measure.inputs import generator_plans
from eccbench.operations import OPERATIONS, Operation
from eccbench.operations.msm import MAX_TERMS
from eccbench.records import Device
from eccbench.records.kernels import KERNELS, nearest
from eccbench.settings import Settings, is_compared_with_plugins

# The driver, the module and the buffer that flushes L2 take their share first.
_USABLE_MEMORY = 0.95
_HOST_STEPS, _HOST_SHAPES = 16, 3


def _slow_on_host(benchmark: Benchmark) -> bool:
    """The CPU would take half an hour to rank the fields, and minutes for multi-lane points."""
    lanes = benchmark.field.lanes > 1 or benchmark.kernel.block_wide
    on_lanes = lanes and OPERATIONS[benchmark.operation].on_points
    return on_lanes or (benchmark.ranks_fields and not is_compared_with_plugins(benchmark))


def jobs_of(
    settings: Settings, device: Device, benchmarks: Sequence[Benchmark] | None = None
) -> list["Job"]:
    """Raises before anything is compiled if nvcc does not know the GPU, or a batch cannot fit."""
    chosen = settings.benchmarks() if benchmarks is None else benchmarks
    if device.backend == "cuda":
        toolkit.require_architecture(device.target, device.name)
    elif not settings.variants:
        chosen = [b for b in chosen if b.plugin or not _slow_on_host(b)]
    jobs = [Job.of(variants, device, settings) for variants in by_job(chosen).values()]
    for group in (group for job in jobs for group in job.groups):
        group.require_memory()
    return jobs


def _process_limits() -> dict[str, int]:
    """The bytes that a batch may take under each of the shell's limits: half of what is left.

    The other half is for threads' stacks and heaps, and for the copies that the checks make.
    """
    used = psutil.Process().memory_info()
    kinds = {"-v": (resource.RLIMIT_AS, used.vms), "-d": (resource.RLIMIT_DATA, used.data)}
    return {
        f"a batch under `ulimit {flag}`": max(0, limit - taken) // 2
        for flag, (kind, taken) in kinds.items()
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    }


@dataclass(frozen=True)
class Job:
    benchmarks: Sequence[Benchmark]
    device: Device
    settings: Settings
    # This variant runs untimed, to check those that no timed variant is independent of.
    independent: Benchmark | None = None

    @classmethod
    def of(cls, benchmarks: Sequence[Benchmark], device: Device, settings: Settings) -> "Job":
        """Narrows the settings to this job, so that they alone describe it to another process."""
        narrowed: dict[str, object] = {
            "operations": [benchmarks[0].operation],
            "curves": [benchmarks[0].curve],
            "variants": [benchmark.variant for benchmark in benchmarks],
            "only": [],
            "plots": {},
            "tables": {},
            "backend": device.backend,
        }
        if OPERATIONS[benchmarks[0].operation].sums_rows and settings.msm_shapes:
            narrowed["shapes"] = settings.msm_shapes
        return cls(benchmarks, device, settings.model_copy(update=narrowed))

    @property
    def name(self) -> str:
        return self.benchmarks[0].job

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.benchmarks[0].operation]

    @property
    def curve(self) -> str:
        return self.benchmarks[0].curve

    @property
    def record(self) -> Path:
        return KERNELS.path(Path(self.settings.results), self.device, self.name)

    @property
    def groups(self) -> list["Job"]:
        """A job for each set of variants with the same batch sizes. Those are sampled in turn."""
        groups: dict[Hashable, list[Benchmark]] = {}
        for b in sorted(self.benchmarks, key=lambda b: b.ranks_fields):
            groups.setdefault((b.ranks_fields, *self._batches_of(b)), []).append(b)
        return [Job.of(group, self.device, self.settings) for group in groups.values()]

    def with_independent_variant(self, failed: Collection[str] = ()) -> "Job":
        """Adds one to a job of one group, if it needs one. Variants in `failed` are not used."""
        if (offered := independent.candidates(self.benchmarks, self.settings.plugins)) is None:
            return replace(self, independent=None)
        if found := independent.first_that_compiles(offered, self.device.target, failed):
            return replace(self, independent=found)
        raise KernelError("has no independent code that works, with which to compare its output")

    @property
    def shapes(self) -> list[Shape]:
        return self.settings.shapes[: _HOST_SHAPES if self.device.backend == "host" else None]

    @property
    def steps(self) -> int:
        if not self.operation.chained:
            return 1
        steps = self.settings.chain_steps
        return min(steps, _HOST_STEPS) if self.device.backend == "host" else steps

    @property
    def batches(self) -> list[int]:
        """The batch sizes of a job that is one group."""
        return self._batches_of(self.benchmarks[0])

    def _batches_of(self, benchmark: Benchmark) -> list[int]:
        settings, multiprocessors = self.settings, self.device.multiprocessors
        if settings.batches:
            return sorted(settings.batches)
        if self.device.backend == "host":
            return [settings.host_batch]
        if self.operation.chained:
            return sorted({1, settings.chain_batch_per_sm * multiprocessors})
        if self.operation.sums_rows and settings.msm_batches:
            return sorted(settings.msm_batches)
        if benchmark.ranks_fields:
            return [settings.field_batch_per_sm * multiprocessors]
        special = settings.protocol_batches_per_sm if self.operation.on_scalars else []
        most = benchmark.kernel.most_rows_per_sm or MAX_ROWS
        sizes = {min(size, most) for size in special or settings.batches_per_sm}
        return sorted(size * multiprocessors for size in sizes)

    def batch_near(self, per_sm: int) -> int:
        return nearest(self.batches, per_sm * self.device.multiprocessors)

    @property
    def search_batches(self) -> list[int]:
        """The batch sizes at which launch shapes are searched. A batch of 1 always is."""
        sizes = {self.batch_near(size) for size in self.settings.search_at_per_sm}
        return sorted(sizes | {1} & {*self.batches})

    def _memory_needs(self, plans: Sequence[Plan], rows: int) -> dict[str, tuple[int, int]]:
        """The bytes that a batch needs, and those that there are, in each place."""
        inputs, scratch = plans[0].size(rows, "input"), [p.size(rows, "scratch") for p in plans]
        on_device = inputs + sum(plan.size(rows, "output", "table") for plan in plans)
        if self.operation.sums_rows:
            # The variants share their scratch, and only the scalars are transferred.
            on_device, staged = on_device + max(scratch), plans[0].buffers("input")[0].size(rows)
        else:
            on_device, staged = on_device + sum(scratch), inputs + plans[0].size(rows, "output")
        needs = {
            "this machine": (staged, psutil.virtual_memory().total),
            f"the {self.device.name}": (on_device, self.device.memory_bytes),
        }
        if self.device.backend == "host":
            needs = {"this machine": (staged + on_device, self.device.memory_bytes)}
        limits = _process_limits().items()
        return needs | {name: (needs["this machine"][0], has) for name, has in limits}

    def require_memory(self) -> None:
        """The variants are sampled in turn, so all their buffers exist at once."""
        untimed = independent.candidates(self.benchmarks, self.settings.plugins) or []
        rows, plans = self.batches[-1], [*map(plan_of, [*self.benchmarks, *untimed[:1]])]
        limit = MAX_TERMS if self.operation.sums_rows else MAX_ROWS

        def is_too_large(rows: int) -> bool:
            needs = self._memory_needs(plans, rows).values()
            return rows > limit or any(need > _USABLE_MEMORY * has for need, has in needs)

        if is_too_large(rows):
            most = bisect.bisect(range(1, min(rows, limit) + 1), False, key=is_too_large)
            sizes = "; ".join(
                f"{need >> 20:,} MiB of the {has >> 20:,} that {place} has"
                for place, (need, has) in self._memory_needs(plans, rows).items()
            )
            raise EccbenchError(
                f"A batch of {rows:,} is too large for {self.name}: it needs memory of {sizes}. "
                f"Choose a batch of at most {most:,}."
            )

    @property
    def builds(self) -> list[tuple[str, Plan, Shape]]:
        """What the job compiles, each with a name. The independent variant is chosen later."""
        generators = generator_plans(self.operation, self.curve)
        builds = [(f"the inputs of {self.name}", plan, DEFAULT_SHAPE) for plan in generators]
        builds += [(b.name, plan_of(b), shape) for shape in self.shapes for b in self.benchmarks]
        checks = ((b.name, interface_plan(b)) for b in self.benchmarks if not b.field.is_ours)
        return builds + [(name, plan, plan.default_shape) for name, plan in checks]

    def compile(self, threads: int | None = None) -> None:
        """Fills the cache, so that the GPU is not held while the compiler runs.

        Errors are left to the sweep, which meets them again and records them by variant.
        """
        build_all([(plan, shape) for _, plan, shape in self.builds], self.device.target, threads)
        for plan in filter(lambda plan: plan.cpu, map(plan_of, self.benchmarks)):
            with suppress(KernelError):
                build_library(Unit(plan).cpu_files)
        for group in self.groups:
            with suppress(KernelError):
                group.with_independent_variant()
