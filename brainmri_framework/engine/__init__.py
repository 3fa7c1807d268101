"""Runs a recipe's steps over scans and splits."""
