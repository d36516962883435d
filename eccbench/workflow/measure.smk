# One job at a time has the device, whatever --cores says.
workflow.register_resource("device", 1)


# A variant that fails is written into the record, so that the others still reach the figures.
# The rule `verdict` then fails the workflow.
rule measure:
    input:
        rules.build.output,
    output:
        update(context.record("{job}")),
    log:
        context.log("measure.{job}"),
    conda:
        "toolkit.yaml"
    resources:
        device=1,
    params:
        step=context.command,
        settings=lambda wildcards: context.job_settings(wildcards.job),
    message:
        "Checking and timing {wildcards.job}"
    shell:
        "{params.step} measure --settings {params.settings:q} 2>&1 | tee {log:q}"


rule profile:
    input:
        context.record("{job}"),
    output:
        touch(context.stamp("profiled", "{job}")),
    log:
        context.log("profile.{job}"),
    conda:
        "toolkit.yaml"
    resources:
        device=1,
    params:
        step=context.command,
        settings=lambda wildcards: context.job_settings(wildcards.job),
        profiler=lambda wildcards: context.profiler_version,
    message:
        "Profiling {wildcards.job}"
    shell:
        "{params.step} profile --settings {params.settings:q} 2>&1 | tee {log:q}"


rule experiment:
    output:
        update(context.lab_record("{experiment}")),
    log:
        context.log("experiment.{experiment}"),
    conda:
        "toolkit.yaml"
    resources:
        device=1,
    params:
        step=context.command,
        settings=context.settings.model_dump_json(include={"seed", "results"}),
        code=lambda wildcards: context.experiment_version(wildcards.experiment),
    message:
        "Running the experiment {wildcards.experiment}"
    shell:
        "{params.step} experiment --settings {params.settings:q} {wildcards.experiment} "
        "> {log:q} 2>&1 || (cat {log:q}; false)"
