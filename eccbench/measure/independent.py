"""Finds an independent variant, with which to compare the output of another variant."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from eccbench import catalog
from eccbench.build.compile import build
from eccbench.build.plan import plan_of
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark, Plugins
from eccbench.errors import CompileError
from eccbench.operations import OPERATIONS


def is_independent(other: Benchmark, benchmark: Benchmark) -> bool:
    """Whether `other` is built in, and differs from `benchmark` in its field or its kernel."""
    checked, checker = (
        (b.field.type, b.field.arguments, b.field.lanes, b.kernel.function)
        for b in (benchmark, other)
    )
    return other.is_ours and checked != checker


def _candidates(unchecked: Sequence[Benchmark], plugins: Plugins) -> Iterator[Benchmark]:
    """Prefers a variant that is not slow, then one that shares little code, then a simple one."""
    first = unchecked[0]

    def rank(other: Benchmark) -> tuple[object, ...]:
        kernel, field = other.kernel, other.field
        slow = field.lanes > 1 or kernel.block_wide or kernel.cpu or kernel.most_rows_per_sm
        shared = sum(
            (field.header == b.field.header) + (kernel.header == b.kernel.header) for b in unchecked
        )
        plain = field.name == catalog.PLAIN_FIELD
        return bool(slow), shared, not plain, bool(kernel.table), bool(kernel.scratch)

    offered = catalog.select([first.operation], [first.curve], (), plugins)
    # Where the catalog has nothing, a kernel of the operation is built on another field.
    elsewhere = () if OPERATIONS[first.operation].curves else catalog.select([first.operation])
    kernels = {b.kernel.function: b for b in (*elsewhere, *offered) if b.kernel.is_ours}
    rebuilt = [
        replace(b, curve=first.curve, field=field, variant=f"{b.variant} on {field.name}")
        for b in kernels.values()
        for field in catalog.general_fields(first.curve)
        if not field.whole_warps
        if first.operation not in b.field.operations or first.operation in field.operations
    ]
    for group in (offered, rebuilt):
        fit = (other for other in group if all(is_independent(other, b) for b in unchecked))
        yield from sorted(fit, key=rank)


def candidates(benchmarks: Sequence[Benchmark], plugins: Plugins) -> list[Benchmark] | None:
    """Returns None if each of `benchmarks` already has an independent variant among them.

    A sum needs none, because the reference checks all of it.
    """
    if OPERATIONS[benchmarks[0].operation].sums_rows:
        return None
    unchecked = [b for b in benchmarks if not any(is_independent(other, b) for other in benchmarks)]
    return [*_candidates(unchecked, plugins)] if unchecked else None


def first_that_compiles(
    offered: Sequence[Benchmark], target: str, failed: Collection[str] = ()
) -> Benchmark | None:
    for candidate in (b for b in offered if b.variant not in failed):
        try:
            build(Unit(plan := plan_of(candidate)), target, plan.default_shape)
        except CompileError:
            continue
        return candidate
    return None
