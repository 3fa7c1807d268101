"""Layouts on disk become a `Dataset`; patients and duplicates become groups."""
