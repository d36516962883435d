"""compute-sanitizer on one curve of every kernel. As a program, this launches an operation's."""

import sys

import pytest
from support import matches

from eccbench import backends, catalog, toolkit
from eccbench.backends.program import Batch, Program
from eccbench.build.plan import plan_of
from eccbench.curves import limb_count
from eccbench.measure.field_check import interface_plan
from eccbench.measure.inputs import make_inputs, seeds_from
from eccbench.measure.terms import Terms
from eccbench.operations import OPERATIONS, expected, random_rows
from eccbench.operations.msm import known_sums


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(("tool", "clean"), [("racecheck", "0 hazards"), ("memcheck", "0 errors")])
def test_it_finds_nothing(gpu, tool, clean, operation):
    if not toolkit.find("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    options = ("--tool", tool, "--error-exitcode", "9")
    done = toolkit.run("compute-sanitizer", *options, sys.executable, __file__, operation)
    assert done.returncode == 0, done.stdout[-3000:]
    assert f"SUMMARY: {clean}" in done.stdout


def launch_sums(gpu, operation, count=9001):
    """That many terms fill several tiles of the sort, and take several levels of merging."""
    for entry in catalog.select([operation]):
        print(entry.name, flush=True)
        program = Program(gpu, plan := plan_of(entry))
        terms = Terms(gpu, OPERATIONS[operation], entry.curve, int(count), seeds_from(1), 1)
        program.run(batch := Batch.allocate(gpu, plan, terms.rows, terms.memory))
        assert terms.read(batch.of("output")) == terms.expected
        for rows, want in known_sums(entry.curve) if operation == "msm" else ():
            assert program.evaluate(rows) == [want]


def launch_rows(gpu, operation):
    # The ranking of fields adds no access that the probe of each field does not make.
    offered = [b for b in catalog.select([operation]) if not b.ranks_fields]
    entries = {b.variant: b for b in reversed(offered) if not b.field.whole_warps}
    # The tensor field uses shared memory in another way for each length of the prime.
    entries |= {f"{b.variant} {limb_count(b.curve)}": b for b in offered if b.field.whole_warps}
    for curve in {entry.curve for entry in entries.values()}:
        make_inputs(gpu, OPERATIONS[operation], curve, 131, seed=1, checked_rows=2)
    for entry in entries.values():
        print(entry.name, flush=True)
        (row,) = random_rows(entry.operation, entry.curve, 1)
        if matches(entry, "variable-base.*.rns-*"):
            # Every bit takes the same steps, and racecheck needs minutes for a whole scalar.
            row = (6, *row[1:])
        program = Program(gpu, plan := plan_of(entry))
        count = program.shape.threads // plan.lanes + 3
        assert program.evaluate([row] * count) == [expected(operation, entry.curve, row)] * count
        if entry.operation == "mulmod":
            for which in range(16):
                Program(gpu, interface_plan(entry)).evaluate([row] * 13, which=which)


if __name__ == "__main__":
    launch = launch_sums if OPERATIONS[sys.argv[1]].sums_rows else launch_rows
    launch(backends.open_backend("cuda"), *sys.argv[1:])
