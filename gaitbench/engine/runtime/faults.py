"""Tells a fault of the system from a bad recording."""

import errno

from gaitbench.api import BadFile, UserError


class ReadFault(UserError):
    """The system could not give a file's content. That says nothing about the method, so it is
    neither cached nor logged."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. The run is not logged, and finished work is cached. "
            "Make the file readable or remove it, then repeat the command."
        )


def raise_if_fault(error: BadFile | OSError) -> None:
    cause: BaseException | None = error
    while cause:
        # Only the system's own errors: FFmpeg also uses their numbers for damaged content.
        if isinstance(cause, OSError) and cause.errno and type(cause).__module__ == "builtins":
            full = cause.errno in (errno.ENOSPC, errno.EDQUOT)
            raise cause if full else ReadFault(str(error)) from None
        cause = cause.__cause__ or cause.__context__
