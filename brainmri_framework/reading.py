"""What a reader must do."""


class Reader:
    """Opens a file format."""
