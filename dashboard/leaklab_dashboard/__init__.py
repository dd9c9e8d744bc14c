"""Figures, pages and the static report."""
