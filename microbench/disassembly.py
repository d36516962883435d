"""A benchmark's machine code for some architecture. It needs no GPU."""

from pydantic import BaseModel

from eccbench.build import toolkit
from eccbench.build.compile import build
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.errors import KernelError
from eccbench.microbench import sass
from eccbench.operations import OPERATIONS
from eccbench.plan import DEFAULT_SHAPE, plan_of
from eccbench.records import Code


class Disassembly(BaseModel):
    operation: str
    curve: str
    variant: str
    architecture: str
    compiler: str
    code: Code | None = None
    error: str | None = None


def disassemble(benchmark: Benchmark, architecture: str) -> tuple[Disassembly, str]:
    """The summary and the listing. If it does not compile, the summary says why."""
    plan = plan_of(benchmark)
    summary = Disassembly(
        operation=benchmark.operation,
        curve=benchmark.curve,
        variant=benchmark.variant,
        architecture=architecture,
        compiler=toolkit.version("nvcc"),
    )
    try:
        cubin = build(Unit(plan), architecture, DEFAULT_SHAPE)
    except KernelError as error:
        summary.error = str(error)
        return summary, ""
    kernel = plan.launches[-1].kernel
    summary.code = sass.summarise(cubin, kernel, chained=OPERATIONS[benchmark.operation].chained)
    return summary, sass.listing(cubin, kernel)
