"""Lists all that a workflow compiles, so that a machine with no GPU can fill the cache."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from eccbench.backends import cuda
from eccbench.build.compile import build, build_alone, build_library, host_library
from eccbench.build.identity import identify
from eccbench.build.plan import Plan, Shape
from eccbench.build.unit import Unit
from eccbench.catalog import workloads
from eccbench.errors import ShapeError
from eccbench.measure import cpu, tally
from eccbench.measure.cpu import libraries
from eccbench.microbench import bench, lab
from eccbench.microbench.experiments import TRIALS, Writer
from eccbench.microbench.sequences import patterns, rewriter
from eccbench.records import Device
from eccbench.records.cpu import LIBRARIES
from eccbench.records.lab import Experiment
from eccbench.settings import Settings
from eccbench.simulator import core
from eccbench.workflow.context import Context

# A task has the name of what it compiles, and a function that does so.
Task = tuple[str, Callable[[], object]]


def _kernel(plan: Plan, target: str, shape: Shape) -> None:
    # The search leaves out a launch shape that does not fit.
    with suppress(ShapeError):
        build(unit := Unit(plan), target, shape)
        identify(unit, target, [shape])
        if plan.cpu:
            build_library(unit.cpu_files)


def _experiment(name: Experiment, target: str, seed: int) -> None:
    if name not in TRIALS:
        for text in lab.KERNELS[name].texts():
            build_alone(text, target)
        return
    by_compiler = lab.needs_compiler(target)
    trials = [*TRIALS[name](Writer(target, by_compiler))]
    if by_compiler:
        with bench.workshop(target, seed, by_compiler) as shop:
            shop.images(trials)
        return
    # The cache keeps only the emulator and a skeleton for each length of sequence.
    core.library()
    for length in {patterns.SLOTS, *(len(trial.body) for trial in trials)}:
        build_alone(rewriter.skeleton_text(length), target)


def _application(workload: workloads.Workload, target: str) -> Iterator[Task]:
    # The applications are slow to import, and most workflows do not need them.
    from eccbench.apps.common.benchmark import benchmark_of
    from eccbench.apps.fingerprints import kernel_builds

    for plan, shape in kernel_builds(workload):
        yield workload.name, partial(_kernel, plan, target, shape)
    if files := benchmark_of(workload).cpp_sources:
        yield workload.name, partial(build_library, files, "-lcrypto")


def tasks(chosen: Settings, target: str) -> Iterator[Task]:
    """Everything that `reproduce` would compile with these settings on such a card."""
    context = Context.for_absent(chosen, Device.of_architecture(target))
    yield "the comparison of outputs", partial(cuda.comparison_cubin, target)
    for job in context.jobs.values():
        for name, plan, shape in job.builds:
            yield name, partial(_kernel, plan, target, shape)
        yield from ((job.name, group.with_independent_variant) for group in job.groups)
    for architecture in context.architectures:
        for name, plan, shape in context.disassembled:
            yield name, partial(_kernel, plan, architecture, shape)
    if context.tallies:
        yield "the tally", partial(host_library, Unit(tally.plan()))
    for experiment in context.settings.experiments:
        yield experiment, partial(_experiment, experiment, target, chosen.seed)
    for library in context.settings.cpu_baselines:
        if library in LIBRARIES and not cpu.why_absent(library):
            yield library, partial(libraries.program_of, library)
    for name in context.settings.workloads:
        for workload in workloads.select([name]):
            yield from _application(workload, target)
