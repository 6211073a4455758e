"""``claims.md``: the claims' results as a page, with a table for each model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spiking.claims import KIND_DESCRIPTIONS, ClaimResult

_HEADER = ("Finding", "Kind", "Source", "Published", "Ours: mean (range)", "Control", "Seeds", "Verdict")
_NO_KIND = "unclassified"


def format_claims_page(by_title: Mapping[str, Sequence[ClaimResult]], versions: Mapping[str, str]) -> str:
    """Return the Markdown page. ``by_title`` has each model's results under its section heading."""
    all_results = [result for results in by_title.values() for result in results]
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    blocks = [
        "# Claims",
        "A claim passes only if all its checks and its control hold. The kinds are counted separately, "
        "because they are not equally strong evidence.",
        _format_table(
            ("Kind", "Meaning", *by_title, "All"), _generate_count_rows([*by_title.values(), all_results])
        ),
        f"Written by `spiking reproduce`, with {software}.",
    ]
    for title, results in by_title.items():
        failing = ", ".join(f"`{result['id']}`" for result in results if not result["passed"])
        blocks += [
            f"## {title}",
            f"Passing: {format_kind_counts(results)}." + (f" Failing: {failing}." if failing else ""),
            _format_table(_HEADER, map(_format_claim_row, results)),
        ]
    return "\n\n".join(blocks) + "\n"


def format_pass_count(results: Sequence[ClaimResult]) -> str:
    return f"{sum(result['passed'] for result in results)} of {len(results)}"


def format_kind_counts(results: Sequence[ClaimResult]) -> str:
    """Return the pass counts by kind, such as ``"3 of 4 predicted, 2 of 2 fitted"``."""
    groups = _group_by_kind(results)
    return ", ".join(f"{format_pass_count(group)} {kind or _NO_KIND}" for kind, group in groups.items())


def _group_by_kind(results: Sequence[ClaimResult]) -> dict[str | None, list[ClaimResult]]:
    groups = {kind: [result for result in results if result["kind"] == kind] for kind in KIND_DESCRIPTIONS}
    return {kind: group for kind, group in groups.items() if group}


def _generate_count_rows(columns: Sequence[Sequence[ClaimResult]]) -> Iterator[Sequence[str]]:
    """Yield a row for each kind that occurs in the last column."""
    grouped = [_group_by_kind(results) for results in columns]
    for kind in grouped[-1]:
        counts = (format_pass_count(groups[kind]) if kind in groups else "" for groups in grouped)
        yield kind or _NO_KIND, KIND_DESCRIPTIONS[kind], *counts


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(map(_format_table_row, [header, ("---",) * len(header), *rows]))


def _format_claim_row(result: ClaimResult) -> Sequence[str]:
    seed_count = len(result["seeds"])
    error_note = f"<br>failed runs: {len(result['errors'])}" if result["errors"] else ""
    return (
        f"`{result['id']}` {result['statement']}",
        result["kind"] or _NO_KIND,
        result["source"],
        result["published"] or "",
        "<br>".join(map(_format_check, result["checks"])),
        _format_check(result["control"]),
        str(seed_count) if result["seeds_met"] == seed_count else f"{result['seeds_met']} of {seed_count}",
        "pass" if result["passed"] else f"**FAIL**{error_note}",
    )


def _format_check(check: Mapping[str, Any]) -> str:
    defined_values = [value for value in check["values"] if value is not None]
    value_text = "undefined" if check["value"] is None else f"{check['value']:.3g}"
    if defined_values and (low := f"{min(defined_values):.3g}") != (high := f"{max(defined_values):.3g}"):
        value_text += f" ({low} to {high})"
    verdict = f"{'needs' if check['passed'] else 'MISSES'} {check['criterion']}"
    if not check["passed"] or check["seeds_met"] < len(check["values"]):
        verdict += f" (met on {check['seeds_met']} of {len(check['values'])})"
    return f"{check['measure']}: **{value_text}**; {verdict}"


def _format_table_row(cells: Iterable[str]) -> str:
    escaped = (" ".join(text.split()).replace("|", r"\|") for text in cells)
    return f"| {' | '.join(escaped)} |"
