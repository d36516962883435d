"""The buffers and launches of Pippenger's method, around a variant's accumulation kernel."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from eccbench.build.plan import Buffer, Launch, Plan, Role, Shape, Step
from eccbench.catalog.declarations import OnCpu, Stage
from eccbench.curves import limb_count
from eccbench.files import ROOT

_WARP = 32
# With these widths, the groups and a group's buckets fit the counters in shared memory.
_WIDTHS = range(4, 23)
# A bucket costs as much time as this many entries of the list.
_BUCKET_COST = 3.5
# Each segment leaves a head to be added, so long ones do less work. But the warps of a wave of
# blocks do not end together, so several waves of shorter segments keep the card fuller.
_LEAST_SEGMENT, _SEGMENT, _BATCHED_SEGMENT, _MOST_WAVES = 8, 160, 24, 24
# This bounds the memory of the segments on any card, without batches and with them.
_MOST_SEGMENTS = 1 << 21, 5 << 20
_LARGEST_BLOCK = 512


def _divide_up(a: int, b: int) -> int:
    return -(-a // b)


@dataclass(frozen=True)
class Layout:
    """The sizes for one number of points. windows.cuh and sorting.cuh explain the terms."""

    plan: Plan
    rows: int

    def macro(self, name: str) -> int:
        return self.plan.derived.macros[f"ECC_MSM_{name}"]

    @cached_property
    def terms(self) -> int:
        return self.macro("PARTS") * self.rows

    def _buckets_with(self, windows: int) -> int:
        narrow_width, wide = divmod(self.macro("BITS"), windows)
        return windows + wide << narrow_width - 1

    @cached_property
    def windows(self) -> int:
        counts = (_divide_up(self.macro("BITS"), width) for width in _WIDTHS)
        return min(counts, key=lambda w: w * self.terms + _BUCKET_COST * self._buckets_with(w))

    @property
    def buckets(self) -> int:
        return self._buckets_with(self.windows)

    @property
    def entries(self) -> int:
        return self.windows * self.terms

    @cached_property
    def group_bits(self) -> int:
        """The two passes of the sort each take about half of a bucket's bits."""
        bits = (self.macro("BITS") // self.windows) // 2
        while self.buckets >> bits > self.macro("MAX_GROUPS"):
            bits += 1
        return bits

    @property
    def groups(self) -> int:
        return self.buckets >> self.group_bits

    @property
    def most_segments(self) -> int:
        """No card or launch shape gets more segments than this."""
        wanted = min(self.entries // _LEAST_SEGMENT, _MOST_SEGMENTS[self.is_batched])
        return _divide_up(max(1, wanted), _LARGEST_BLOCK) * _LARGEST_BLOCK

    @property
    def is_batched(self) -> bool:
        return self.macro("BATCH") > 1

    def threads_and_batch(self, resident: int, block: int) -> tuple[int, int]:
        """The threads that accumulate, in whole blocks, and the segments that each one takes."""
        wave = min(resident, self.most_segments) // block * block
        room = self.most_segments // wave
        if self.is_batched:
            batch = min(self.entries // (wave * _BATCHED_SEGMENT), room, self.macro("BATCH"))
            return wave, max(1, batch)
        return wave * min(_divide_up(self.entries, wave * _SEGMENT), _MOST_WAVES, room), 1


def _sorting(at: Layout, multiprocessors: int) -> Iterator[tuple[str, int]]:
    """Yields each kernel with its number of threads."""
    block, tile = at.macro("SORT_THREADS"), at.macro("TILE")
    resident = 4 * multiprocessors * block
    yield "clear_counts", min(at.buckets, resident)
    yield "recode", min(at.rows, resident)
    yield "find_group_starts", block
    yield "scatter_to_groups", at.windows * _divide_up(at.terms, tile) * block
    yield "count_buckets", _divide_up(at.entries, tile) * block
    yield "find_bucket_starts", at.groups * block
    yield "scatter_to_buckets", _divide_up(at.entries, tile) * block


def _schedule(plan: Plan, rows: int, shape: Shape, multiprocessors: int) -> Iterator[Step]:
    at, resident = Layout(plan, rows), multiprocessors * shape.blocks * shape.threads
    threads, batch = at.threads_and_batch(resident, shape.threads)
    sizes = {"rows": rows, "window_count": at.windows, "bucket_count": at.buckets}
    sizes |= {"groups": at.groups, "group_bits": at.group_bits, "segment_count": threads * batch}

    for kernel, count in _sorting(at, multiprocessors):
        yield Step("sorting", kernel, count, sizes)
    if at.terms > rows:
        yield Step("accumulation", "apply_endomorphism", rows, sizes)
    yield Step("accumulation", plan.launches[-1].kernel, threads, sizes)
    stride = 1
    while stride < threads * batch:
        heads = _divide_up(threads * batch, stride)
        yield Step("accumulation", "merge_heads", heads, sizes | {"stride": stride})
        stride *= _WARP

    narrow_width, wide = divmod(at.macro("BITS"), at.windows)
    levels = [at.buckets >> level + 1 for level in range(narrow_width - 1)] + [wide] * (wide > 0)
    for level, pairs in enumerate(levels):
        more = {"level": level, "pairs": pairs}
        yield Step("reduction", "reduce_buckets", pairs * (level + 1), sizes | more)
    yield Step("reduction", "collect_byte_sums", 32 * limb_count(plan.curve), sizes)


def _element_bytes(plan: Plan) -> int:
    return 4 * math.ceil(plan.field.size_factor * limb_count(plan.curve))


def _buffers(plan: Plan) -> dict[str, Buffer]:
    """The scratch arrays that a variant declares get one entry for each segment."""
    width, element = 4 * limb_count(plan.curve), _element_bytes(plan)
    affine, xyzz = ("ecc::Affine<Curve>", 2 * element), ("ecc::msm::Xyzz<Field>", 4 * element)
    word, item = ("u32", 4), ("ecc::msm::Item", 8)

    def sized(
        name: str, entry: tuple[str, int], count: Callable[[Layout], int], role: Role = "scratch"
    ) -> Buffer:
        return Buffer(name, role, *entry, entries_for=lambda rows: count(Layout(plan, rows)))

    per_segment = {
        b.name: (b.type, b.entry_bytes // width * element) for b in plan.buffers("scratch")
    }
    per_segment |= {"heads": xyzz, "head_buckets": word}
    buffers = [
        *plan.buffers("input", "output"),
        sized("points", affine, lambda at: at.rows, "table"),
        sized("images", affine, lambda at: max(1, at.terms - at.rows)),
        sized("list", word, lambda at: at.entries),
        sized("grouped", item, lambda at: at.entries),
        sized("group_ends", word, lambda at: at.groups),
        sized("ends", word, lambda at: at.buckets),
        sized("buckets", xyzz, lambda at: at.buckets),
        sized("bit_sums", xyzz, lambda at: 8 * width),
        sized("byte_sums", ("ecc::msm::Xyzz<Plain>", 4 * width), lambda at: width),
        *(sized(name, entry, lambda at: at.most_segments) for name, entry in per_segment.items()),
    ]
    return {buffer.name: buffer for buffer in buffers}


# These are each kernel's scalars and buffers, in the order of its parameters.
_SORTING = {
    "clear_counts": ("groups bucket_count", "group_ends ends"),
    "recode": ("rows window_count group_bits", "in_k list group_ends"),
    "find_group_starts": ("groups", "group_ends"),
    "scatter_to_groups": ("rows window_count group_bits", "list group_ends grouped"),
    "count_buckets": ("groups group_bits", "group_ends grouped ends"),
    "find_bucket_starts": ("group_bits", "group_ends ends buckets"),
    "scatter_to_buckets": ("groups group_bits", "group_ends grouped ends list"),
}
_ON_THE_FIELD = {
    "apply_endomorphism": ("rows", "points images"),
    "merge_heads": ("segment_count stride", "buckets heads head_buckets"),
    "reduce_buckets": ("window_count level pairs", "buckets"),
    "collect_byte_sums": ("window_count", "buckets bit_sums byte_sums"),
}
_ACCUMULATION = (
    "rows segment_count bucket_count",
    "points images list ends buckets heads head_buckets",
)


def expand(plan: Plan) -> Plan:
    """Turns the plan of one kernel, which is the accumulation, into that of the whole method."""
    buffers, (main,) = _buffers(plan), plan.launches
    sorting_shape = Shape._make((plan.derived.macros["ECC_MSM_SORT_THREADS"], 2))

    def launch(kernel: str, scalars: str, names: str, shape: Shape | None = None) -> Launch:
        used = tuple(buffers[name] for name in names.split())
        return Launch(kernel, f"ecc::msm::{kernel}", "rows", (*scalars.split(),), used, (), shape)

    scratch = "".join(f" {buffer.name}" for buffer in plan.buffers("scratch"))
    accumulation = launch(main.kernel, _ACCUMULATION[0], _ACCUMULATION[1] + scratch)
    final_sum = Stage(
        function=f"final_sum_{32 * limb_count(plan.curve)}",
        reads=("byte_sums",),
        writes=("out_x", "out_y"),
    )
    sources = (str(ROOT / "ecops/msm" / name) for name in ("final_sum.cpp", "xyzz.cuh"))
    conversion = launch("convert_points", "rows", "in_x in_y points")
    return replace(
        plan,
        setup=(replace(conversion, arguments=(str(_element_bytes(plan)),)),),
        launches=(
            *(launch(kernel, *names, sorting_shape) for kernel, names in _SORTING.items()),
            *(launch(kernel, *names) for kernel, names in _ON_THE_FIELD.items()),
            replace(accumulation, function=main.function, arguments=main.arguments),
        ),
        declared=(*plan.buffers("input", "output"),),
        cpu=OnCpu(sources=(*sources,), after=final_sum),
        schedule=partial(_schedule, plan),
    )
