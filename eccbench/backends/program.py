"""A plan, built and loaded on a back end, and the memory that it runs on."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from eccbench.backends.base import Backend, Memory, Stages
from eccbench.backends.cpu_stages import CpuStages
from eccbench.build.compile import build
from eccbench.build.constants import constants
from eccbench.build.plan import Launch, Plan, Role, Shape, Step
from eccbench.build.unit import Unit
from eccbench.catalog.declarations import Stage
from eccbench.curves import limb_count
from eccbench.limbs import Column, row_at, to_column
from eccbench.operations import Row

# Outputs and scratch are filled with this byte before a launch.
POISON = 0xA5


@dataclass
class Batch:
    """A plan's buffers for some number of rows. It serves any launch shape."""

    backend: Backend
    plan: Plan
    rows: int
    memory: dict[str, Memory]
    # The CPU stages work on these copies. Pinning them is too slow for a timed region.
    mirrors: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def allocate(
        cls,
        backend: Backend,
        plan: Plan,
        rows: int,
        inputs: Sequence[Memory] = (),
        scratch: Memory | None = None,
    ) -> "Batch":
        """Allocates every buffer but those in `inputs` and `scratch`, which variants can share.

        `scratch` must have `plan.offsets(rows)[-1]` bytes, and the caller must keep it.
        """
        given = {b.name: memory for b, memory in zip(plan.buffers("input"), inputs, strict=False)}
        if scratch:
            for buffer, offset in zip(plan.buffers("scratch"), plan.offsets(rows), strict=False):
                given[buffer.name] = Memory(scratch.address + offset, buffer.size(rows))
        memory = {
            buffer.name: given.get(buffer.name) or backend.allocate(buffer.size(rows))
            for buffer in plan.buffers("input", "output", "scratch", "table")
        }
        stages = filter(None, (plan.cpu.before, plan.cpu.after) if plan.cpu else ())
        copied = {name for stage in stages for name in stage.reads + stage.writes}
        mirrors = {name: backend.staging(memory[name].size // 4, 1) for name in copied}
        return cls(backend, plan, rows, memory, mirrors)

    def of(self, *roles: Role) -> list[Memory]:
        return [self.memory[buffer.name] for buffer in self.plan.buffers(*roles)]

    def chunk(self, rows: slice) -> "Batch":
        """A view of some rows. Chunks share the end of the scratch, so they must launch in turn."""
        count, memory = rows.stop - rows.start, dict(self.memory)
        for buffer in self.plan.buffers("input", "output", "scratch"):
            whole, size = memory[buffer.name], buffer.size(count)
            offset = whole.size - size if buffer.role == "scratch" else buffer.size(rows.start)
            memory[buffer.name] = Memory(whole.address + offset, size)
        return Batch(self.backend, self.plan, count, memory, self.mirrors)

    def poison(self, byte: int = POISON) -> None:
        """Overwrites outputs and scratch, so that an earlier launch's results cannot be reused."""
        for memory in self.of("output", "scratch"):
            self.backend.fill(memory, byte)

    def upload(self, columns: Sequence[Column]) -> None:
        for memory, column in zip(self.of("input"), columns, strict=True):
            self.backend.upload(memory, column)

    def staging(self) -> list[Column]:
        limbs = limb_count(self.plan.curve)
        return [self.backend.staging(m.size // (4 * limbs), limbs) for m in self.of("output")]

    def download(self, columns: Sequence[Column]) -> None:
        for memory, column in zip(self.of("output"), columns, strict=True):
            self.backend.download(column, memory)

    @contextmanager
    def cache_policy(self) -> Iterator[int]:
        """Yields the size of the persisting L2 window."""
        if self.plan.persist is None:
            yield 0
        else:
            with self.backend.persisting(self.memory[self.plan.persist]) as size:
                yield size


class Program:
    def __init__(self, backend: Backend, plan: Plan, shape: Shape | None = None) -> None:
        self.backend, self.plan, self.shape = backend, plan, shape or plan.default_shape
        self.binary = build(unit := Unit(plan), backend.device.target, self.shape)
        self._module = backend.load(self.binary, constants(plan))
        self._cpu = CpuStages(backend, unit) if plan.cpu else None
        self._schedules: dict[int, dict[str, list[Step]]] = {}

    def set_up(self, batch: Batch) -> None:
        self._enqueue(self.plan.setup, batch, {"rows": batch.rows})

    def enqueue(self, batch: Batch, **scalars: int) -> None:
        for _, work in self.stages(batch, **scalars):
            work()

    def stages(self, batch: Batch, **scalars: int) -> Iterator[tuple[str, Callable[[], None]]]:
        """The parts of the timed region in order, each with its name and what enqueues it."""
        cpu, scalars = self.plan.cpu, {"rows": batch.rows, "steps": 1} | scalars
        if cpu and cpu.before:
            yield "CPU before", partial(self._on_cpu, cpu.before, batch)
        if self.plan.schedule:
            for name, steps in self._schedule(batch.rows).items():
                yield name, partial(self._take, steps, batch)
        else:
            yield "GPU", partial(self._enqueue, self.plan.launches, batch, scalars)
        if cpu and cpu.after:
            yield "CPU", partial(self._on_cpu, cpu.after, batch)

    def _on_cpu(self, stage: Stage, batch: Batch) -> None:
        assert self._cpu
        self._cpu.run(stage, batch.rows, batch.memory, batch.mirrors)

    def _schedule(self, rows: int) -> dict[str, list[Step]]:
        """A pipeline's steps by stage. The last size's are kept, to save time between launches."""
        if self.plan.schedule and rows not in self._schedules:
            steps = self.plan.schedule(rows, self.shape, self.backend.device.multiprocessors)
            stages = itertools.groupby(steps, lambda step: step.stage)
            self._schedules = {rows: {name: [*group] for name, group in stages}}
        return self._schedules[rows]

    def _take(self, steps: Sequence[Step], batch: Batch) -> None:
        launches = {launch.kernel: launch for launch in self.plan.launches}
        for step in steps:
            launch = launches[step.kernel]
            threads = (launch.shape or self.shape).threads
            self._launch(launch, -(-step.threads // threads), threads, batch, step.scalars)

    def _launch(
        self, launch: Launch, blocks: int, threads: int, batch: Batch, scalars: Mapping[str, int]
    ) -> None:
        arguments = [scalars[name] for name in launch.scalars]
        arguments += [batch.memory[buffer.name].address for buffer in launch.buffers]
        self._module.launch(launch.kernel, blocks, threads, arguments)

    def _enqueue(
        self, launches: Sequence[Launch], batch: Batch, scalars: Mapping[str, int]
    ) -> None:
        for launch in launches:
            multiprocessors = self.backend.device.multiprocessors
            blocks = launch.blocks(batch.rows, self.shape, self.plan.lanes, multiprocessors)
            self._launch(launch, blocks, self.shape.threads, batch, scalars)

    def round_trip(
        self,
        batch: Batch,
        inputs: Sequence[Column],
        outputs: Sequence[Column],
        chunks: int = 1,
        **scalars: int,
    ) -> None:
        """Uploads, launches and downloads in at most `chunks` chunks, overlapping the three.

        A chunk has a whole number of rows for each thread that the GPU holds at once.
        """
        wave = self.backend.device.multiprocessors * self.shape.blocks * self.shape.threads
        size, stages = wave * -(-batch.rows // (wave * chunks)), []
        for start in range(0, batch.rows, size):
            chunk = batch.chunk(rows := slice(start, min(start + size, batch.rows)))
            upload = partial(chunk.upload, [column[rows] for column in inputs])
            download = partial(chunk.download, [column[rows] for column in outputs])
            stages.append(Stages(upload, partial(self.enqueue, chunk, **scalars), download))
        self.backend.pipeline(stages)

    def run(self, batch: Batch, **scalars: int) -> list[Column]:
        """Builds the table and launches once, untimed. Returns the outputs."""
        self.set_up(batch)
        return self._outputs(batch, scalars)

    @cached_property
    def _tables(self) -> dict[str, Memory]:
        self.set_up(batch := Batch.allocate(self.backend, self.plan, 1))
        return {buffer.name: batch.memory[buffer.name] for buffer in self.plan.buffers("table")}

    def _outputs(self, batch: Batch, scalars: Mapping[str, int]) -> list[Column]:
        batch.poison()
        with batch.cache_policy():
            self.enqueue(batch, **scalars)
        outputs = batch.staging()
        batch.download(outputs)
        self.backend.wait()
        return outputs

    def evaluate(self, rows: Sequence[Row], **scalars: int) -> list[Row]:
        """The results for these rows, which must be in the operation's domain."""
        if not rows:
            return []
        limbs = limb_count(self.plan.curve)
        inputs = [to_column(values, limbs) for values in zip(*rows, strict=True)]
        outputs = self.on_columns(inputs, **scalars)
        return [row_at(outputs, index) for index in range(len(outputs[0]))]

    def on_columns(self, inputs: Sequence[Column], **scalars: int) -> list[Column]:
        """Like `evaluate`, for columns that have at least one row."""
        batch = Batch.allocate(self.backend, self.plan, len(inputs[0]))
        batch.upload(inputs)
        if self.plan.table_holds_inputs:
            return self.run(batch, **scalars)
        batch.memory |= self._tables
        return self._outputs(batch, scalars)

    def launch(self, kernel: str, rows: int, *arguments: int | Memory) -> None:
        """Launches a kernel on the caller's memory, with one thread for each row."""
        values = [a.address if isinstance(a, Memory) else a for a in arguments]
        threads = self.shape.threads
        self._module.launch(kernel, -(-rows // threads), threads, [rows, *values])
