"""From a plan to a cubin or a host library."""
