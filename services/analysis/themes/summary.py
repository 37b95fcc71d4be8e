"""One row for each theme: its count, trend, time spent, usual fix, and what covers it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from services.analysis.roles import find_roles
from services.analysis.themes.clustering import Themes
from services.analysis.themes.coverage import matching_titles
from services.analysis.themes.texts import Embed, role_text, tfidf
from services.control import check_stop
from services.text.record_numbers import prefix_of, record_numbers

TREND_DAYS = 28
TREND_SIGNIFICANCE = 0.01
"""Strict, because dozens of themes are tested at once."""
SAME_FIX = 0.5
FIX_CANDIDATES = 50
COMPARED_CHARACTERS = 600
MIN_CITATIONS = 2
MIN_CITED_SHARE = 0.05
NONE_FOUND = "None found"
ROLES_READ = ("opened_at", "resolved_at", "close_notes", "problem_id")


@dataclass(frozen=True)
class ThemeSummary:
    table: pd.DataFrame
    """The largest theme first. A column that the data cannot fill is absent."""
    left_out: int
    notes: list[str]
    """For people: what was counted, and what each column means."""


def summarise_themes(
    frame: pd.DataFrame,
    themes: Themes,
    embed: Embed,
    *,
    articles: Mapping[str, str] | None = None,
    problems: Mapping[str, str] | None = None,
    until: datetime | None = None,
) -> ThemeSummary:
    """`frame` is the one that gave `themes`, or some of its rows under the same index.

    `articles` and `problems` are titles by number, and None if they cannot be read. The trend
    ends at `until`, which must be comparable with the frame's times, or else at the last ticket.
    """
    labels = (
        themes.labels if frame.index.equals(themes.labels.index) else themes.labels.loc[frame.index]
    )
    frame, labels = frame.reset_index(drop=True), labels.reset_index(drop=True)
    counts = labels.value_counts().reindex(themes.names).dropna().astype(int)
    counts = counts.sort_values(ascending=False, kind="stable")
    left_out = len(frame) - int(counts.sum())
    table = pd.DataFrame({"Tickets": counts, "Share (%)": (100 * counts / len(frame)).round(1)})
    notes = [themes.definition, f"Tickets that fit no theme: {left_out:,} of {len(frame):,}."]
    if len(table):
        centroids = {name: themes.centroids[name] for name in table.index}
        parts = [_trend(frame, labels, until), _time_spent(frame, labels), _fixes(frame, labels)]
        for kind, titles in (("Article", articles), ("Problem", problems)):
            by_title = matching_titles(centroids, titles or {}, embed)
            parts.append(_cover(frame, labels, kind, titles, by_title))
        for columns, note in filter(None, parts):
            table = table.join(columns)
            notes.append(note)
    return ThemeSummary(table.rename_axis("Theme").reset_index(), left_out, notes)


Part = tuple[pd.DataFrame, str] | None
"""Columns by theme, with their definition."""


def _times(frame: pd.DataFrame, role: str) -> "pd.Series[pd.Timestamp] | None":
    column = find_roles(frame.columns).get(role)
    if column and pd.api.types.is_datetime64_any_dtype(frame[column]) and frame[column].count():
        return frame[column]
    return None


def _trend(frame: pd.DataFrame, labels: "pd.Series[str]", until: datetime | None) -> Part:
    from scipy.stats import binom

    if (opened := _times(frame, "opened_at")) is None:
        return None
    end = pd.Timestamp(until or opened.max())
    days = min(TREND_DAYS, (end - opened.min()).days // 2)
    if days >= 7:
        days -= days % 7  # Whole weeks, so that both spans hold as many weekends.
    if days < 1:
        return None
    spans_ago = (end - opened) // pd.Timedelta(days=days)
    last, before = ((spans_ago == ago).groupby(labels).sum() for ago in (0, 1))
    # At an unchanged rate, each ticket is as likely to fall in either span.
    is_clear = 2 * binom.cdf(np.minimum(last, before), last + before, 0.5) < TREND_SIGNIFICANCE
    trend = np.where(is_clear, np.where(last > before, "Rising", "Falling"), "No clear change")
    span = "day" if days == 1 else f"{days} days"
    note = (
        f"Trend: tickets opened in the {span} to {end.day} {end:%b %Y}, against the {span} before. "
        "A difference that chance could well give is no clear change."
    )
    columns = {f"Last {span}": last, f"Previous {span}": before, "Trend": trend}
    return pd.DataFrame(columns), note


def _time_spent(frame: pd.DataFrame, labels: "pd.Series[str]") -> Part:
    opened, resolved = _times(frame, "opened_at"), _times(frame, "resolved_at")
    if opened is None or resolved is None:
        return None
    hours = (resolved - opened).dt.total_seconds() / 3600
    by_theme = hours.where(hours >= 0).groupby(labels)
    columns = {"Total hours": by_theme.sum(min_count=1), "Median hours": by_theme.median()}
    note = (
        f"Hours run from opening to resolution, for the {by_theme.count().sum():,} tickets in "
        "themes that have both times in that order. They include waiting, and are not hours worked."
    )
    return pd.DataFrame(columns).round(1), note


def _fixes(frame: pd.DataFrame, labels: "pd.Series[str]") -> Part:
    notes = role_text(frame, "close_notes").str.strip()
    notes = notes[(notes != "") & labels.notna()]
    if notes.empty:
        return None
    weights = tfidf(notes.str.slice(0, COMPARED_CHARACTERS))
    found = {}
    for name, rows in notes.groupby(labels[notes.index]).indices.items():
        check_stop()
        own = weights[np.asarray(rows)]
        tried = np.unique(np.linspace(0, len(rows) - 1, FIX_CANDIDATES).astype(int))
        cosines = (own[tried] @ own.T).toarray()
        alike = cosines >= SAME_FIX
        best = (cosines * alike).sum(axis=1).argmax()
        if (count := int(alike[best].sum())) > 1:
            fix = " ".join(notes.iloc[rows[tried[best]]].split())
            found[name] = fix, f"{count:,} of {len(rows):,}"
    note = (
        "Usual fix: the resolution note that most others in the theme resemble. "
        "It is empty where no two are alike."
    )
    return pd.DataFrame(list(found.values()), list(found), ["Usual fix", "Fixed this way"]), note


def _cover(
    frame: pd.DataFrame,
    labels: "pd.Series[str]",
    kind: str,
    titles: Mapping[str, str] | None,
    by_title: Mapping[str, str],
) -> Part:
    """What the tickets themselves point to comes before a title that reads like them."""
    is_article = kind == "Article"
    column = role_text(frame, "close_notes" if is_article else "problem_id")
    found = {}
    for name, cells in column.groupby(labels):
        check_stop()
        filled = [cell for cell in cells.tolist() if cell]
        if is_article:
            cited = Counter(
                n for cell in filled for n in record_numbers(cell) if prefix_of(n) == "KB"
            )
            needed = max(MIN_CITATIONS, MIN_CITED_SHARE * len(filled))
            # An article that is retired or hidden covers nothing.
            links = [
                (n, c)
                for n, c in cited.most_common()
                if c >= needed and (titles is None or n in titles)
            ]
        else:
            links = Counter(filled).most_common()
        if links:
            number, count = links[0]
            found[name] = f"{number} ({'cited in' if is_article else 'linked from'} {count:,})"
        elif name in by_title:
            found[name] = f"{by_title[str(name)]} (similar title)"
    if titles is None and not found:
        return None
    source = "resolution notes cite" if is_article else "tickets are linked to"
    note = f"{kind}: the one that the theme's {source} most"
    if titles is None:
        note += f". The {kind.lower()}s themselves were not searched."
    else:
        note += f", or else the nearest of {len(titles):,} by title, if it is close."
    cover = pd.Series(found, dtype="string").reindex(labels.dropna().unique())
    return cover.fillna(NONE_FOUND).to_frame(kind), note
