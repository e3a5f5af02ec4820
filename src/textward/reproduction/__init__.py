"""Rebuilding tables from a declarative list of jobs."""
