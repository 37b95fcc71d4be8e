"""Searches the knowledge base."""

from pydantic import Field

from services.agent.guided.extraction import topic_of
from services.agent.tools.base import Arguments, Query, Result, Tool, quoted, saying
from services.desk import Desk

ARTICLES = 2

EXAMPLES = """
How do I give someone access to a shared mailbox?
A caller's headset has no sound. What are the steps?
What is our policy on personal devices?
Do we have a guide to enrolling a phone?
Search the KB for disk encryption recovery
Which article covers booking a meeting room?
How does a customer descale the coffee machine?
Steps to unlock an account
What is the procedure when somebody leaves the company?
How can a user restore a deleted file?
Find instructions for installing the softphone
What should I tell a caller whose screen keeps flickering?
Any documented workaround for the payroll portal timing out?
How do employees order a second monitor?
Look up the troubleshooting guide for docking stations
What does error E12 mean on the dishwasher?
How long is the warranty on our products?
Where can staff download the antivirus client?
User can't join the guest network, how do I fix that?
Walk me through moving the authenticator to a new phone
Are there any knowledge articles for this?
"""


class Search(Arguments):
    query: Query = Field(description="The problem or question, in a few words.")


def search(desk: Desk, arguments: Search) -> Result:
    from services.knowledge.service import Knowledge  # Loads FAISS, which other tools do without.

    found = desk.service(Knowledge).search(arguments.query, ARTICLES, relevant_only=True)
    return quoted(found, f"No knowledge article covers “{arguments.query}”.")


TOOL = Tool(
    name="search_knowledge",
    title="Search the knowledge base",
    purpose="Search the company's knowledge base for how-to steps, known fixes and policies.",
    examples=EXAMPLES,
    arguments=Search,
    run=search,
    cue=saying(r"knowledge|kb|articles?|^how (?:to|do|can|should)"),
    fill=lambda desk, task: {"query": topic_of(desk, task)},
)
