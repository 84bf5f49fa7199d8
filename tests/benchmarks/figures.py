"""Prints measured figures beside their targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    unit: str
    target: float
    baseline: str
    at_least: bool = False

    @property
    def met(self):
        return self.value >= self.target if self.at_least else self.value <= self.target


def show(figures):
    """Returns the exit status: 1 if a target is missed."""
    for figure in figures:
        target = f"at {'least' if figure.at_least else 'most'} {figure.target:.2f}"
        verdict = "ok  " if figure.met else "MISS"
        print(f"{verdict} {figure.title}: {figure.value:.3f} {figure.unit} ({target}; {figure.baseline})", flush=True)
    return int(not all(figure.met for figure in figures))
