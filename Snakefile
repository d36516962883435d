"""Builds, checks, measures and profiles the benchmarks, and draws paper_figs/.

snakemake --config preset=paper
snakemake --configfile mine.yaml
"""

import re

from eccbench.files import PACKAGE
from eccbench.workflow.context import Context

context = Context.from_snakemake(config)
RULES = PACKAGE / "workflow"


# The record of any other job or experiment is only a file to read.
wildcard_constraints:
    job="|".join(map(re.escape, context.jobs)) or "none",
    experiment="|".join(context.experiments) or "none",


onstart:
    logger.info(context.greeting)


include: RULES / "build.smk"
include: RULES / "measure.smk"
include: RULES / "analyse.smk"


rule all:
    default_target: True
    input:
        rules.verdict.output,
        # Snakemake would not make a missing file again while all that follows from it exists.
        context.planned,
