"""The Snakemake rules, and the Python that they and `reproduce` share."""
