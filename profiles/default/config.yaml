# Snakemake's options for this workflow, unless its command line says otherwise.
cores: all
keep-going: true
rerun-incomplete: true
scheduler: greedy
quiet: [host, reason]
# The workflow has a lock of its own, which ends with the process.
nolock: true
