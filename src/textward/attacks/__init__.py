"""Candidates, limits, searches, and the recipes that combine them."""
