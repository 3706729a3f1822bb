"""From samples to figures."""

from collections.abc import Callable, Mapping
from statistics import mean, median
from typing import NamedTuple

# For each instance of a contender, its cost in each round.
Samples = list[list[float]]

SMALL = "small"


class Comparison(NamedTuple):
    ratio: float
    added: float


class Figure(NamedTuple):
    value: float
    spread: float | None  # a fraction of `value`; None if there is nothing to tell it from
    against: dict[str, Comparison]
    samples: Samples


Estimator = Callable[[Samples, Mapping[str, Samples]], Figure]


def minimum(samples: Samples, baselines: Mapping[str, Samples]) -> Figure:
    """For short, fixed work, which noise can only slow. The spread is how far above the median round lies."""
    rounds = [value for series in samples for value in series]
    best = min(rounds)
    floors = {name: min(map(min, other)) for name, other in baselines.items()}
    against = {name: Comparison(best / floor, best - floor) for name, floor in floors.items()}
    return Figure(best, median(rounds) / best - 1 if len(rounds) > 1 else None, against, samples)


def growth(samples: Samples, baselines: Mapping[str, Samples]) -> Figure:
    """For a small case and a large one. The only baseline is the contender's own small case."""
    small, large = samples
    return minimum([large], {SMALL: [small]})._replace(samples=samples)


def by_round(samples: Samples) -> list[float]:
    return [median(instances) for instances in zip(*samples)]


def compare_in_pairs(ours: list[float], theirs: list[float]) -> Comparison:
    pairs = list(zip(ours, theirs))
    return Comparison(median(a / b for a, b in pairs), median(a - b for a, b in pairs))


def paired_median(samples: Samples, baselines: Mapping[str, Samples]) -> Figure:
    """For servers, whose cost drifts with the machine. The spread is the range of the identical instances."""
    rounds = by_round(samples)
    against = {name: compare_in_pairs(rounds, by_round(other)) for name, other in baselines.items()}
    # Not against the median: each instance is that in a third of the rounds, which would put all levels at 1.
    means = [mean(instances) for instances in zip(*samples)]
    levels = [compare_in_pairs(series, means).ratio for series in samples]
    return Figure(median(rounds), max(levels) - min(levels) if len(levels) > 1 else None, against, samples)
