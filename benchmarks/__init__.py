"""Measurements. Each runs as `python -m benchmarks.NAME` from the checkout; docs/figures.md has the results."""
