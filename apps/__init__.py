"""The papers' applications, as programs on the catalog's kernels (docs/applications.md)."""
