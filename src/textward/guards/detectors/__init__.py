"""Detectors: each gives a text a score that is higher if it looks attacked."""
