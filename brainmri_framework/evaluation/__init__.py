"""Splits, scores with intervals, statistics and the audit."""
