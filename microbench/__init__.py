"""Works on machine code."""
