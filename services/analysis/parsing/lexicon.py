"""The words of questions, whatever the table. Plurals and articles need no entry of their own."""

from services.analysis.parsing.mentions import Kind
from services.analysis.roles import phrases

CUES: dict[Kind, dict[str, str]] = {
    Kind.SUBJECT: {
        "": "incident, ticket, case, issue, record, row, request, call, entry, item, ones, work, "
        "tkt, tix, incs"
    },
    Kind.COUNT: {
        "how many": "how many, how often, how frequently",
        "count": "count, number, number of, no of, num, #, volume, amount of, quantity, tally, "
        "frequency, workload, load, size, how big, how large, how busy, counted",
    },
    Kind.DISTINCT: {"": "different, distinct, unique, separate"},
    Kind.STATISTIC: {
        "sum": "total, sum, summed, combined, add up, how much",
        "mean": "average, avg, mean, averaged",
        "median": "median, typical, typically, usual, usually, normally",
        "percentile": "percentile, pctl, centile",
        "max": "max, maximum",
        "min": "min, minimum",
    },
    Kind.SHARE: {
        "": "percent, percentage, per cent, pct, %, share, proportion, fraction, portion, "
        "how likely",
        "rate": "rate, compliance, attainment, adherence, achievement, performance, success rate",
    },
    Kind.BACKLOG: {"": "backlog"},
    Kind.AS_OF: {"": "at end of, at close of, as of, as at"},
    Kind.LIST: {"list": "list, detail", "show": "show, display, find, see, view, pull up"},
    Kind.RANK: {
        "most": "most, most common, most commonly, most frequent, most frequently, most often, "
        "commonest, most popular, most used, most affected, busiest, heaviest, noisiest, more",
        "highest": "top, highest, largest, biggest, greatest, leading, main, peak, peaked",
        "fewest": "fewest, least, least common, least often, least frequent, least used, rarest, "
        "quietest, least busy, fewer",
        "lowest": "lowest, bottom, smallest",
        "longest": "longest, slowest, slower, longer",
        "shortest": "shortest, fastest, quickest, faster, quicker",
        "best": "best, better",
        "worst": "worst, worse, poorest",
        "oldest": "oldest, earliest, first",
        "newest": "newest, latest, most recent, most recently, last",
        "descending": "descending, desc, highest first, largest first, biggest first, most first, "
        "high to low, highest to lowest, largest to smallest, most to least, most to fewest",
        "ascending": "ascending, asc, lowest first, smallest first, fewest first, low to high, "
        "lowest to highest, smallest to largest, least to most, fewest to most",
        "sort": "rank, ranked, ranking, sort, sorted, ordered, order, leaderboard, league table",
    },
    Kind.BY: {
        "by": "by, across, grouped by, group by, according to, segmented by, depending on",
        "each": "per, each, every, within each",
    },
    Kind.BREAKDOWN: {
        "": "breakdown, break, broken, down, split, distribution, distributed, mix, spread, "
        "composition, makeup, grouped, divided, slice, vary, differ, crosstab, cross tab, pivot, "
        "matrix",
        "histogram": "histogram",
    },
    Kind.TREND: {
        "": "trend, trending, trended, over time, through time, timeline, time series, history, "
        "evolution, evolve, evolved, changed, change over time, developed, "
        "up or down, going up or down, gone up or down, "
        "rising or falling, increasing or decreasing, better or worse"
    },
    Kind.WHICH: {"which": "which, what", "who": "who, whom", "where": "where", "when": "when"},
    Kind.CHART: {
        "auto": "chart, plot, graph, draw, visualise, visualize, visualisation, visualization, "
        "diagram, plotted, charted",
        "bar": "bar, column chart, column graph, barchart, stacked, stacked bar",
        "line": "line, curve",
        "area": "area chart, area graph, area plot, as area",
        "pie": "pie, donut, doughnut, piechart",
        "heatmap": "heatmap, heat map",
        "none": "table, tabulate, no chart, without chart",
    },
    Kind.NOT: {
        "not": "not, no, non, never, neither, nor, lack, lacking, !=, outside, yet to, "
        "failed to, fail to",
        "except": "without, except, excluding, exclude, excl, other than, apart from, besides, "
        "aside from, ignoring, ignore, leave out, leaving out, not counting, not including, "
        "remove, drop, hide, omit, filter out, minus",
    },
    Kind.EMPTY: {
        "empty": "empty, blank, missing, null, unset, unspecified, unknown, nobody, no one",
        "filled": "filled, filled in, populated, specified",
    },
    Kind.TRUTH: {"true": "true, yes, ticked, checked", "false": "false, unticked, unchecked"},
    Kind.ABOUT: {
        "about": "about, regarding, concerning, involving, involve, involved, related, relate, "
        "relating, to do with",
        "contains": "mention, mentioning, mentioned, contain, containing, contained, say, saying, "
        "with word, word, keyword, phrase, matching",
    },
    Kind.AND: {"": "and, &, as well as, plus, but, despite, although, even though"},
    Kind.OR: {"": "or"},
    Kind.VERSUS: {"": "vs, versus, against, compare, compared, comparing, comparison"},
    Kind.BETWEEN: {"": "between"},
    Kind.COMPARE: {
        "above": "more than, greater than, over, above, longer than, higher than, bigger than, "
        "larger than, slower than, older than, exceeding, exceed, exceeded, beyond, after, "
        "in excess of, later than, >",
        "at_least": "at least, no less than, no fewer than, not less than, minimum of, >=, ≥",
        "below": "less than, fewer than, under, below, shorter than, lower than, smaller than, "
        "faster than, quicker than, younger than, newer than, before, earlier than, <",
        "at_most": "at most, no more than, not more than, no longer than, up to, within, inside, "
        "<=, ≤",
        "exactly": "exactly, precisely",
    },
    Kind.OR_MORE: {
        "at_least": "or more, or longer, or greater, or higher, or above, or over, or older, "
        "or worse, and above, and over, and up, and higher, +",
        "at_most": "or less, or fewer, or lower, or below, or under, or shorter, and below, "
        "and under, and lower",
    },
    Kind.UNIT: {
        "minute": "minute, mins",
        "hour": "hour, hr, hrs, hourly",
        "day": "day, daily, date, day by day, day to day",
        "week": "week, wk, wks, weekly, week by week, week over week, week on week, week to week",
        "fortnight": "fortnight",
        "month": "month, monthly, month by month, month over month, month on month, month to month",
        "quarter": "quarter, quarterly, quarter by quarter, quarter over quarter, "
        "quarter on quarter",
        "year": "year, yearly, annual, annually, year by year, year over year, year on year",
    },
    Kind.TIMES: {"": "times"},
    Kind.LASTING: {
        "how long": "how long, how quickly, how fast, how much time, time, duration, speed, "
        "length of time, elapsed time, time taken, time spent, gap, interval, lag, lead time",
        "took": "take, took, taken, taking, lasted, lasting, spend, spent, drag on, dragged on",
    },
    Kind.FOLLOW: {
        "only": "only, just, limit to, limited to, restrict to, filter to, filter on, filter by, "
        "narrow to, narrow down to, focus on",
        "about": "what about, how about, same for, same but, same thing, same chart, "
        "same question, "
        "same again, do the same, again, make it, make that, switch to, "
        "change it to, change that to, turn it into, turn that into",
        "instead": "instead, rather",
        "also": "also, too, as well, add, include, including, further",
        "those": "those, these, them",
    },
    Kind.CLEAR: {"filter": "filter, filtering", "time": "all time, all dates, whole period, ever"},
}

# Words that change no result. Anything that could ("recent", "major", "repeat") must stay out.
FILLER = phrases("""
a, an, the, of, in, on, at, to, for, from, with, into, onto, as, via, through, using, among,
amongst, during, is, are, was, were, be, been, being, am, s, re, ve, ll, d, m, do, does, did, done,
doing, has, have, had, having, get, gets, got, gotten, getting, can, could, would, will, should,
shall, may, might, must, we, us, our, ours, you, your, they, their, it, its, that, this, there,
here, whose, i, me, my, please, pls, kindly, thanks, thank, hi, hello, hey, ok, okay, so, then,
well, now, currently, current, still, yet, already, right, present, presently, moment, far, overall,
altogether, all, any, both, either, everything, anything, anyone, anybody, someone, somebody, whole,
entire, full, actually, really, roughly, approximately, quick, quickly, simple, nice, give, gimme,
tell, let, know, want, wanted, need, like, wish, wonder, wondering, curious, interested, look,
looking, looks, provide, produce, generate, make, making, create, build, prepare, run, put,
calculate, compute, determine, identify, return, check, summarise, summarize, analyse, analyze,
showing, shown, displaying, listing, illustrating, how, if, whether, out, equal, equals, =, exist,
exists, happen, happened, happening, occur, occurred, occurring, appear, appears, appeared, come,
comes, came, coming, go, goes, went, gone, land, landed, ended, sit, sits, sitting, stay, stays,
stayed, remain, remains, remained, saw, seen, experienced, represent, represents, single,
individual, respective, various, th, st, nd, rd, account for, accounted for, work out, figure out,
help me, end up, ended up, make up, made up, show up, come up, came up, horizontal, vertical, until,
till, some, sure, great, try, find out, grab, fetch, pull, retrieve, outline, describe, illustrate,
depict, render, output, exact, grand, basically, generally, in general, thus, on record, in place,
tend, tends, seem, seems, turn out, turned out, end with, bring, brings, brought, contribute,
contributes, contributed, encounter, encountered, face, faced, suffer, suffered, manage to,
managed to, able to, somewhere, anywhere, something, everyone, everybody, else, keep, keeps, kept,
lying, floating, around, at all, sorry, hmm, oh, um, cool, good morning, mind, possible, think,
guess, remind, idea, able, stand, stands, sat, seeing, gave, giving, appreciate, love, carrying
""")

# These say nothing beside a column or a value ("flagged as critical", "priority level"), but
# something that the data may lack when they stand alone ("flagged incidents").
LINKING_VERBS = phrases("""
labelled, labeled, flagged, marked, set, rated, classed, classified, categorised, categorized,
tagged, use, used, uses, sent, send, sends, made, generated, generating, produced, carry, carries,
affected, affecting, require, required, requiring, needed, originate, originated, originating,
based, located, given, managed, linked, link, associated, attached, tied, connected, reference,
referenced, referencing, performing, perform, performs, responsible, remaining, left, fall, falls,
fell, considered, regarded, deemed, treated, listed, noted, stated, indicated, indicate, identified,
prioritised, prioritized, placed, put into, stem, stemmed, stemming, sourced, led, lead, leads,
resulted, resulting, triggered, spawned, needing, featuring, feature, reached, reach, cover,
covered, supported, serviced, served, mapped, pointing, point, available, applied
""")
PLAIN_NOUNS = phrases("""
data, dataset, file, export, spreadsheet, sheet, database, servicenow, desk, helpdesk, field,
column, value, level, label, flag, name, report, summary, overview, analysis, stat, statistic,
figure, result, answer, info, information, csv, excel, xlsx, in system, instance, log file, dump,
extract, picture, attribute, property, period, basis, metric, kpi
""")
