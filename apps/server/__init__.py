"""Guess's signature server, its client and its load generator (docs/server.md)."""
