"""What can go wrong, by cause. The API renders a `ServiceError` in one place."""

from typing import ClassVar


class SetupError(Exception):
    """A command cannot start. The message says how to mend it."""


class ServiceError(Exception):
    status: ClassVar[int]

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code, self.detail = code, detail


class UnauthorizedError(ServiceError):
    status = 401


class ForbiddenError(ServiceError):
    status = 403


class NotFoundError(ServiceError):
    status = 404


class ConflictError(ServiceError):
    status = 409


class TooLargeError(ServiceError):
    status = 413


class StoppedError(ServiceError):
    status = 422

    def __init__(self, detail: str) -> None:
        super().__init__("stopped", detail)


class TooManyError(ServiceError):
    status = 429


class UnavailableError(ServiceError):
    status = 503


class BusyError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("busy", "too much costly work is waiting; try again shortly")


class DiskFullError(UnavailableError):
    def __init__(self) -> None:
        detail = "the database's disk is full; delete experiments, or free space there"
        super().__init__("database_unavailable", detail)
