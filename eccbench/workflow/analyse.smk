from pathlib import Path

from eccbench.analysis import outputs, style, table
from eccbench.workflow.context import FIGURES, WORK


rule table:
    input:
        context.evidence,
    output:
        multiext(str(Path(FIGURES, "{name}")), *table.SUFFIXES),
    log:
        context.log("render.{name}"),
    wildcard_constraints:
        name="|".join(outputs.TABLES),
    conda:
        "toolkit.yaml"
    params:
        step=context.command,
        settings=context.settings.model_dump_json(),
        disassemblies=context.disassemblies,
        code=context.catalog_version,
    message:
        "Rendering {wildcards.name}"
    shell:
        "{params.step} render --settings {params.settings:q} {wildcards.name} "
        "{params.disassemblies:q} 2>&1 | tee {log:q}"


use rule table as figure with:
    output:
        multiext(str(Path(FIGURES, "{name}")), *style.SUFFIXES),
    wildcard_constraints:
        name="|".join(outputs.FIGURES),


rule verdict:
    input:
        expand(rules.table.output, name=outputs.TABLES),
        expand(rules.figure.output, name=outputs.FIGURES),
    output:
        touch(Path(WORK, "verified")),
    log:
        context.log("verdict"),
    conda:
        "toolkit.yaml"
    params:
        step=context.command,
        settings=context.settings.model_dump_json(),
        disassemblies=context.disassemblies,
    message:
        "Looking for variants that failed"
    shell:
        "{params.step} verdict --settings {params.settings:q} {params.disassemblies:q} "
        "2>&1 | tee {log:q}"
