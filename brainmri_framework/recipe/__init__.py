"""YAML becomes a validated `Recipe` or `Study`."""
