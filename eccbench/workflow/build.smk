rule build:
    output:
        touch(context.stamp("built", "{job}")),
    log:
        context.log("build.{job}"),
    conda:
        "toolkit.yaml"
    threads: 4
    params:
        step=context.command,
        settings=lambda wildcards: context.job_settings(wildcards.job),
        code=lambda wildcards: context.job_version(wildcards.job),
    message:
        "Compiling {wildcards.job}"
    shell:
        "{params.step} build --settings {params.settings:q} --threads {threads} 2>&1 | tee {log:q}"


rule disassemble:
    output:
        context.disassembly("{architecture}"),
    log:
        context.log("disassemble.{architecture}"),
    conda:
        "toolkit.yaml"
    threads: 4
    params:
        step=context.command,
        settings=context.settings.model_dump_json(),
        code=context.multiplications_version,
    message:
        "Compiling and disassembling the multiplications for {wildcards.architecture}"
    shell:
        "{params.step} disassemble --settings {params.settings:q} --threads {threads} "
        "{wildcards.architecture} {output:q} 2>&1 | tee {log:q}"
