"""Turns results into tables and figures. Nothing here launches a kernel."""
