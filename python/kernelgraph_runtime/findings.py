"""What one call of a kernel can show without its results being compared."""


class Finding(BaseException):
    """It is no Exception, so that a kernel's own `except` cannot turn it into a fallback."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class CannotRun(BaseException):
    """The fault is the machine's or the manifest's."""
