"""Taking another formula from a result than the chosen one."""

from udsr_cli.errors import UsageError
from udsr_cli.runs.result import Member, Result


def member_of(result: Result, size: int | None, rival: int | None = None) -> Member:
    """The most accurate member with at most `size` nodes, or that rival, or else the answer."""
    if rival is not None:
        if size is not None:
            raise UsageError("Give size or rival, not both.")
        if not 1 <= rival <= len(result.rivals):
            raise UsageError(f"rival must be from 1 to {len(result.rivals)} for this run.")
        return result.rivals[rival - 1].member
    if size is None:
        return result.best
    small = [member for member in result.front if member.size <= size]
    if not small:
        sizes = ", ".join(str(member.size) for member in result.front)
        raise UsageError(f"No formula is as small as size={size}. The front has sizes {sizes}.")
    return small[-1]
