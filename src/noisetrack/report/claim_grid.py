"""claims.csv as the report shows it: each claim with its verdicts and their evidence."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from noisetrack._common.formatting import format_count
from noisetrack.report.figure_plan import FILTER_FAMILY_TITLES
from noisetrack.reproduction.claim_table import SURVEY_FAMILY, summarize_verdicts

_NOT_RUN = "not run"
_VERDICTS = ("holds", "fails", "inconclusive", _NOT_RUN)


class ClaimRow(NamedTuple):
    noise: str
    verdict: str
    evidence: str
    margin: str
    """The claim's tolerance in points, or '' if it has none."""


class Claim(NamedTuple):
    text: str
    family: str
    """The filters that it was tested on, or '' if the verdicts do not depend on them."""
    rows: list[ClaimRow]

    def group_noises(self) -> dict[str, list[str]]:
        """Return the noises of each verdict that occurs."""
        noises = {verdict: [row.noise for row in self.rows if row.verdict == verdict] for verdict in _VERDICTS}
        return {verdict: names for verdict, names in noises.items() if names}


class ClaimGrid(NamedTuple):
    paper_claims: list[Claim]
    survey_claims: list[Claim]
    untested: dict[str, str]
    """For each claim that was not run, the methods or SNRs that the study lacks."""

    def format_summary(self) -> str:
        """Return a sentence that counts the verdicts shown."""
        counts = Counter(row.verdict for claim in self.paper_claims + self.survey_claims for row in claim.rows)
        total = format_count(counts.total() - counts[_NOT_RUN], "verdict")
        return (
            f"{total}: {counts['holds']} for a claim, {counts['fails']} against, {counts['inconclusive']} inconclusive."
        )


def build_claim_grid(claims: pd.DataFrame | None) -> ClaimGrid | None:
    """Give a claim an entry for each family of filters that tests it. Return None if no claim on WER was tested."""
    if claims is None or not summarize_verdicts(claims).tested_count:
        return None
    grid = ClaimGrid([], [], {})
    for text, claim_rows in claims.groupby("claim", sort=False):
        rows_by_family = {
            family: [_create_row(row) for row in family_rows.to_dict("records")]
            for family, family_rows in claim_rows.groupby("family", sort=False)
        }
        tested = {
            family: rows for family, rows in rows_by_family.items() if any(row.verdict != _NOT_RUN for row in rows)
        }
        entries = grid.survey_claims if SURVEY_FAMILY in rows_by_family else grid.paper_claims
        last_rows = list(rows_by_family.values())[-1]
        if not tested:
            grid.untested[text] = last_rows[0].evidence
        elif all(rows == last_rows for rows in rows_by_family.values()):
            entries.append(Claim(text, "", last_rows))
        else:
            entries += [
                Claim(text, f"{family}: {FILTER_FAMILY_TITLES[family]}", rows) for family, rows in tested.items()
            ]
    return grid


def _create_row(cells: dict[str, str]) -> ClaimRow:
    margin = cells["margin"] if float(cells["margin"] or 0) else ""
    noise = "the mean" if cells["noise"] == "all" else cells["noise"]
    return ClaimRow(noise, cells["verdict"], cells["evidence"], margin)
