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
        code=lambda wildcards: context.code_version(wildcards.job),
    message:
        "Compiling {wildcards.job}"
    shell:
        "{params.step} build --settings {params.settings:q} --threads {threads} 2>&1 | tee {log:q}"


rule disassemble:
    output:
        summary=context.disassembly("{benchmark}"),
        listing=context.disassembly("{benchmark}", ".sass"),
    log:
        context.log("disassemble.{benchmark}"),
    conda:
        "toolkit.yaml"
    params:
        step=context.command,
        architecture=context.architecture,
        code=lambda wildcards: context.code_version(wildcards.benchmark),
    message:
        "Disassembling {wildcards.benchmark} for {params.architecture}"
    shell:
        "{params.step} disassemble {wildcards.benchmark:q} {params.architecture} "
        "{output.summary:q} {output.listing:q} 2>&1 | tee {log:q}"
