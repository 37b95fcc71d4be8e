"""An article's parts as a user may get them: without the lines that are for the desk."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

from services.knowledge.answer.roles import Line, line_classifier
from services.knowledge.answer.selection import Part
from services.knowledge.reading.blocks import Block, cells, lines_of
from services.text.sentences import LIST_MARK, sentences

DESK_ONLY, LIKELY_DESK_ONLY, SURELY_DESK_ONLY = 0.4, 0.55, 0.72
"""A user's procedure should not lose a step or a warning over a doubt, so it has higher bars."""


def for_users(parts: Sequence[Part], everything: Sequence[Part]) -> tuple[list[Part], set[str]]:
    """What is left of `parts`, and the texts of its blocks that speak of the user."""
    lines = list(dict.fromkeys(line for part in [*everything, *parts] for line in _lines(part)))
    desk_only, third_person = line_classifier().readers(lines)
    odds = dict(zip(lines, desk_only.tolist(), strict=True))
    about_user = {line.text for line, is_so in zip(lines, third_person, strict=True) if is_so}
    left, to_reword = [], set()
    for part in parts:
        is_users = mean(odds[line] for line in _lines(part)) < DESK_ONLY
        kept, is_dropped = [], False
        for block in part.blocks:
            said = _sentences(block)
            bar = DESK_ONLY
            if is_users:
                bar = LIKELY_DESK_ONLY if block.kind == "prose" else SURELY_DESK_ONLY
            own = [it for it in said if odds[Line(part.heading, it)] < bar]
            # A command belongs to what leads up to it, and a sentence to the first of its block.
            if (block.kind == "code" and is_dropped) or own[:1] != said[:1]:
                own = []
            is_dropped = own[-1:] != said[-1:]
            if own:
                kept.append(_as_text(block, own))
                to_reword.update([kept[-1].text] * (not about_user.isdisjoint(own)))
        if kept and kept[-1].text.endswith(":"):
            kept.pop()
        if kept:
            left.append(replace(part, blocks=kept))
    return left, to_reword


def _lines(part: Part) -> list[Line]:
    return [Line(part.heading, text) for block in part.blocks for text in _sentences(block)]


def _sentences(block: Block) -> list[str]:
    if block.kind in ("row", "code"):
        return lines_of(block)
    return sentences(" ".join(LIST_MARK.sub("", block.text).split()))


def _as_text(block: Block, own: list[str]) -> Block:
    """An email has no tables and no code fences."""
    if block.kind == "row":
        first, *rest = dict.fromkeys(filter(None, cells(block.text)))
        said = ". ".join(each.rstrip(".") for each in rest)
        return Block("bullet", f"- {first}: {said}." if rest else f"- {first}")
    if block.kind == "code":
        commands = [it.strip() for it in block.text.split("\n") if it.strip() and "```" not in it]
        return Block("code", "  \n".join(f"`{each}`" for each in commands))
    mark = LIST_MARK.match(block.text)
    text = " ".join(own).replace("``` ", "`", 1).replace(" ```", "`")
    return replace(block, text=f"{mark[0] if mark else ''}{text}")
