"""The results, printed as Markdown tables while they come."""

from .measure import Cost

MB = 1_000_000
_RACE = ("Sockets", "sockq", "Time", "CPU", "Memory", "ss", "Time", "CPU", "Memory", "Ratio",
         "Target", "Result")
_FIGURE = ("Sockets", "What", "Measured", "Target", "Result")


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def size(count: float) -> str:
    return f"{count / MB:.1f} MB"


def _cells(cost: Cost) -> tuple[str, str, str]:
    return duration(cost.wall), duration(cost.cpu), size(cost.peak)


class Report:
    def __init__(self) -> None:
        self.missed = 0
        self._header: tuple[str, ...] = ()

    def section(self, title: str) -> None:
        print(f"\n### {title}", flush=True)
        self._header = ()

    def _row(self, header: tuple[str, ...], *cells: str, met: bool | None) -> None:
        if header != self._header:
            self._header = header
            print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        self.missed += met is False
        result = {True: "met", False: "**missed**", None: ""}[met]
        print(f"| {' | '.join((*cells, result))} |", flush=True)

    def race(self, load: str, ours: tuple[str, Cost], theirs: tuple[str, Cost],
             target: float | None) -> None:
        """Two commands' arguments and costs.  The target is ss's wall time over ours."""
        ratio = theirs[1].wall / ours[1].wall
        self._row(_RACE, load, f"`{ours[0]}`", *_cells(ours[1]),
                  "the same" if theirs[0] == ours[0] else f"`{theirs[0]}`", *_cells(theirs[1]),
                  f"{ratio:.2f}x", f"{target:g}x" if target else "",
                  met=ratio >= target if target else None)

    def figure(self, load: str, what: str, measured: str, target: str = "",
               met: bool | None = None) -> None:
        self._row(_FIGURE, load, what, measured, target, met=met)
