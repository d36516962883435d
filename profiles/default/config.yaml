# Snakemake's options for this workflow, unless its command line says otherwise.
cores: all
rerun-incomplete: true
scheduler: greedy
quiet: [host, reason]
