"""Specs, the catalogue, analysis, results and bundles."""
