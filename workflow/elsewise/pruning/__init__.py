"""Pruned policies, sweeps and their summaries."""
