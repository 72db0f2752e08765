"""One answer from a study: each method against a baseline, over all sites and seeds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from statistics import stdev
from typing import Self

import numpy as np
from scipy import stats

from fastloc.base.checks import check_choice
from fastloc.base.errors import InputError
from fastloc.study.runs import Row

METRICS = {
    "mean": "mean error",
    "median": "median error",
    "p75": "75th percentile of the error",
    "p95": "95th percentile of the error",
    "ipin_score": "IPIN score",
}
ALPHA = 0.05
_USUAL_BASELINE = "knn"

Grid = dict[str, dict[str, float]]  # by site, then by method; a missing result has no entry


@dataclass(frozen=True, repr=False)
class Statistics:
    """The figures of a `Summary`, which describes them."""

    baseline: str
    metric: str
    sites: list[str]
    methods: list[str]
    seeds: list[int]
    left_out: list[str]
    zone_sites: list[str]
    errors: Grid
    deviations: Grid
    ratios: Grid
    ranks: Grid
    p_values: Grid
    units: dict[str, int]
    mean_ratios: dict[str, float]
    mean_ranks: dict[str, float]
    friedman_p: float | None
    critical_difference: float | None
    fix_seconds: dict[str, float]
    noisy: list[str]
    training_seconds: dict[str, float]
    model_bytes: dict[str, float]
    instructions: dict[str, dict[str, float]]

    @classmethod
    def of(cls, rows: Sequence[Row], baseline: str | None, metric: str) -> Self:
        """Summarise the rows. Sites and methods without any result are left out."""
        check_choice("the metric", metric, METRICS)
        cells, zone_sites = _complete_cells(rows)
        if not cells:
            raise InputError("no method gave a result, so there is nothing to summarise")
        names = dict.fromkeys(row.method for row in rows)
        methods = [method for method in names if _sites_of(cells, method)]
        if baseline is None:
            baseline = max(methods, key=lambda m: (_sites_of(cells, m), m == _USUAL_BASELINE))
        check_choice("the baseline", baseline, methods)

        by_seed = {
            site: {m: [_error(row, metric, site in zone_sites) for row in r] for m, r in at.items()}
            for site, at in cells.items()
        }
        errors = {s: {m: float(np.mean(v)) for m, v in at.items()} for s, at in by_seed.items()}
        deviations = {
            site: {m: stdev(v) for m, v in at.items() if len(v) > 1} for site, at in by_seed.items()
        }
        ratios = {
            site: {m: error / at[baseline] for m, error in at.items()} if at.get(baseline) else {}
            for site, at in errors.items()
        }
        ranks = {site: _ranks(at, methods) for site, at in errors.items()}
        mean_ranks = {m: float(np.mean([at[m] for at in ranks.values()])) for m in methods}
        ranked = sorted(methods, key=mean_ranks.__getitem__)
        units = {s: {m: _unit_means(r) for m, r in at.items()} for s, at in cells.items()}
        chips = dict.fromkeys(chip for row in rows for chip in row.chips)
        noisy = {row.method for row in rows if row.cost and row.cost.noise}

        def cost(read: Callable[[Row], float | None]) -> dict[str, float]:
            return _geometric_means([_seed_means(at, read) for at in cells.values()], methods)

        return cls(
            baseline=baseline,
            metric=metric,
            sites=list(cells),
            methods=ranked,
            seeds=list(dict.fromkeys(row.seed for row in rows)),
            left_out=[method for method in names if method not in methods],
            zone_sites=zone_sites,
            errors=errors,
            deviations=deviations,
            ratios=ratios,
            ranks=ranks,
            p_values={
                site: paired_tests(at, baseline) if metric == "mean" else {}
                for site, at in units.items()
            },
            units={site: max(map(len, at.values())) for site, at in units.items()},
            mean_ratios=_geometric_means([at for at in ratios.values() if at], methods),
            mean_ranks=mean_ranks,
            friedman_p=friedman_p([[at[m] for m in methods] for at in ranks.values()]),
            critical_difference=critical_difference(len(methods), len(cells)),
            fix_seconds=cost(lambda row: row.cost.p50_seconds if row.cost else None),
            noisy=[method for method in ranked if method in noisy],
            training_seconds=cost(lambda row: row.training_seconds),
            model_bytes=cost(lambda row: row.model_bytes),
            instructions={chip: cost(partial(_instructions, chip)) for chip in chips},
        )


def paired_tests(unit_errors: Grid, baseline: str) -> dict[str, float]:
    """Test each method against the baseline with Wilcoxon's signed-rank test over held-out units.

    The p-values are two-sided, and have Holm's correction for the number of methods.
    """
    reference, raw = unit_errors.get(baseline, {}), {}
    for method, errors in unit_errors.items():
        differences = np.array([e - reference[u] for u, e in errors.items() if u in reference])
        if method != baseline and len(differences) > 1:
            differences = differences.round(9)  # rounding errors would break ties
            raw[method] = float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
    ordered = sorted(raw, key=raw.__getitem__)
    scaled = [min(raw[method] * (len(raw) - at), 1.0) for at, method in enumerate(ordered)]
    return dict(zip(ordered, accumulate(scaled, max), strict=True))


def friedman_p(ranks: Sequence[Sequence[float]]) -> float | None:
    """Test whether the methods' ranks differ. `ranks` has the shape (n_sites, n_methods)."""
    table = np.array(ranks)
    if table.shape[0] < 2 or table.shape[1] < 3:
        return None
    return float(stats.friedmanchisquare(*table.T).pvalue) if np.ptp(table) else 1.0


def critical_difference(methods: int, sites: int) -> float | None:
    """Return the difference between two mean ranks at which Nemenyi's test finds significance."""
    if sites < 2 or methods < 3:
        return None
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(methods * (methods + 1) / (6 * sites)))


def _complete_cells(rows: Sequence[Row]) -> tuple[dict[str, dict[str, list[Row]]], list[str]]:
    """Group the rows by site and method, and list the sites that are scored by their zones.

    A method counts on a site only if every seed gave a result, since failures are not random.
    It must also be scored on as many scans as the others, which a hybrid with coarse zones is not.
    """
    grouped: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        grouped[row.site][row.method].append(row)
    located = {row.site for row in rows if row.accuracy and row.accuracy.mean is not None}
    most_scored: Counter[tuple[str, int]] = Counter()
    for row in rows:
        if row.accuracy:
            most_scored |= Counter({(row.site, row.seed): row.accuracy.scored_positions})

    def is_complete(row: Row) -> bool:
        if row.accuracy is None:
            return False
        if row.site not in located:
            return row.accuracy.zone_hit_rate is not None
        scored_alike = row.accuracy.scored_positions == most_scored[row.site, row.seed]
        return row.accuracy.mean is not None and scored_alike

    cells = {}
    for site, methods in grouped.items():
        if complete := {m: runs for m, runs in methods.items() if all(map(is_complete, runs))}:
            cells[site] = complete
    return cells, [site for site in cells if site not in located]


def _sites_of(cells: dict[str, dict[str, list[Row]]], method: str) -> int:
    return sum(method in methods for methods in cells.values())


def _error(row: Row, metric: str, by_zone: bool) -> float:
    value: float = getattr(row.accuracy, "zone_hit_rate" if by_zone else metric)
    return 1 - value if by_zone else value


def _instructions(chip: str, row: Row) -> int | None:
    return row.chips[chip].instructions if chip in row.chips else None


def _ranks(errors: dict[str, float], methods: list[str]) -> dict[str, float]:
    ranks = stats.rankdata([round(errors.get(method, np.inf), 9) for method in methods])
    return dict(zip(methods, ranks.tolist(), strict=True))


def _unit_means(runs: Iterable[Row]) -> dict[str, float]:
    """Average each unit over the seeds. A second seed does not make it a second observation."""
    errors = defaultdict(list)
    for row in runs:
        for unit, error in row.unit_errors.items():
            errors[unit].append(error)
    return {unit: sum(values) / len(values) for unit, values in errors.items()}


def _seed_means(
    cells: dict[str, list[Row]], read: Callable[[Row], float | None]
) -> dict[str, float]:
    values = {m: [v for v in map(read, runs) if v is not None] for m, runs in cells.items()}
    return {method: float(np.mean(each)) for method, each in values.items() if each}


def _geometric_means(sites: list[dict[str, float]], methods: list[str]) -> dict[str, float]:
    """Average over the sites. A mean that lacks a site would mislead, so it is left out."""
    complete = [method for method in methods if sites and all(method in site for site in sites)]
    return {method: float(stats.gmean([site[method] for site in sites])) for method in complete}
