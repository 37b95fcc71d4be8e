"""What is left to the chat model, and what code does in its place. Only here does size matter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelProfile:
    calls_tools: bool
    """It writes its own tool calls and words their results. If not, `calling` helps it."""
    writes_prose: bool
    """It words a whole text from the sources. If not, code lays out their own sentences."""
    reads_journals: bool
    """It finds the facts in a whole journal. If not, it is shown the likely entries for each."""
    reads_articles: bool
    """It judges several articles at once. If not, it is asked about one part at a time."""
    writes_code: bool
    """Its pandas is right often enough to be the usual way to a result."""
    min_window: int
    """The tokens that the longest fixed prompt needs, with a request and its reply."""
    code_runs: int


LARGE = ModelProfile(
    calls_tools=True,
    writes_prose=True,
    reads_journals=True,
    reads_articles=True,
    writes_code=True,
    min_window=8192,
    code_runs=6,
)
# Each token that a local model reads or writes costs the user time.
SMALL = ModelProfile(
    calls_tools=False,
    writes_prose=False,
    reads_journals=False,
    reads_articles=False,
    writes_code=False,
    min_window=4096,
    code_runs=3,
)
