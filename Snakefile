"""Builds, checks, measures and profiles the benchmarks, and draws paper_figs/.

snakemake --config preset=paper
snakemake --configfile mine.yaml
"""

from eccbench.files import PACKAGE
from eccbench.workflow.context import Context

context = Context.from_snakemake(config)
RULES = PACKAGE / "workflow"


onstart:
    logger.info(context.greeting)


include: RULES / "build.smk"
include: RULES / "measure.smk"
include: RULES / "analyse.smk"


rule all:
    default_target: True
    input:
        rules.verdict.output,
