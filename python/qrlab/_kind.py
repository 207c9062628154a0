"""What the public functions need of each kind of array."""

from typing import Any, Protocol


class Kind(Protocol):
    """Every method but the first takes what `working` gave, with at least two dimensions."""

    def working(self, a: Any) -> Any:
        """Convert to float32 or float64, or raise TypeError."""

    def pivot(self, a: Any) -> tuple[Any, Any]:
        """Give the matrices with their columns in pivot order, and that order."""

    def geqrf(self, a: Any, precision: str) -> tuple[Any, Any]:
        """Give H and tau."""

    def qr(self, a: Any, full: bool, positive: bool, precision: str) -> tuple[Any, Any]:
        """Give Q and R. `full` asks for the square Q of a tall matrix."""

    def r_only(self, a: Any, positive: bool, precision: str) -> tuple[Any, ...]:
        """Give the results of mode "r"."""

    def lstsq(self, a: Any, b: Any, rcond: float | None, precision: str) -> tuple[Any, Any, Any, Any]:
        """Give the fields of an LstsqResult."""
