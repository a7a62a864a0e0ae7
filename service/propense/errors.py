"""The one error tree. A message names the cause and what to do; only the API maps errors to statuses."""


class PropenseError(Exception):
    """`facts` are JSON values for programs, such as the line, the column or the option that settles it."""

    def __init__(self, message: str, **facts: object) -> None:
        super().__init__(message)
        self.message = message
        self.facts = facts


class InvalidInputError(PropenseError):
    """The data or the settings cannot be used as they are."""


class TooLargeError(PropenseError):
    """The input is past a stated limit on bytes or rows."""


class NotFoundError(PropenseError):
    """No such dataset, job, model, version or key."""


class ConflictError(PropenseError):
    """The request is sound, but the present state does not allow it."""


class UnauthenticatedError(PropenseError):
    """A key is needed, and none or an unknown one was sent."""


class ForbiddenError(PropenseError):
    """The key's scope, or the request's host or origin, does not allow it."""


class BusyError(PropenseError):
    """The queue is full."""


class UnavailableError(PropenseError):
    """The database, the disk or a stored model cannot be used."""


class DivergedError(PropenseError):
    """Training reached a loss or weights that are not finite."""
