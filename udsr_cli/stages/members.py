"""Taking another formula from a result's front than the chosen one."""

from udsr_cli.errors import UsageError
from udsr_cli.stages.result import Member, Result


def member_of(result: Result, size: int | None) -> Member:
    """The most accurate member with at most `size` nodes. Without a size, the chosen one."""
    if size is None:
        return result.best
    small = [member for member in result.front if member.size <= size]
    if not small:
        sizes = ", ".join(str(member.size) for member in result.front)
        raise UsageError(f"No formula is as small as size={size}. The front has sizes {sizes}.")
    return small[-1]
