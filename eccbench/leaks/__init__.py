"""Checks that look for a secret in what a kernel does (docs/constant-time.md)."""
