"""Plumbing that the data layer and the engine share: workers and the cache."""
