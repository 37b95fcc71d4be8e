"""Searches the knowledge base."""

from pydantic import Field

from services.agent.tools.base import Arguments, Query, Result, Tool, quoted, searching_for
from services.knowledge.service import Knowledge

ARTICLES = 2

EXAMPLES = """
How do I give someone access to a shared mailbox?
    search_knowledge(query="give someone access to a shared mailbox")
A caller's headset has no sound. What are the steps?
    search_knowledge(query="headset has no sound")
What is our policy on personal devices?
    search_knowledge(query="policy on personal devices")
Do we have a guide to enrolling a phone?
    search_knowledge(query="enrolling a phone")
Search the KB for disk encryption recovery
    search_knowledge(query="disk encryption recovery")
Which article covers booking a meeting room?
    search_knowledge(query="booking a meeting room")
How does a customer descale the coffee machine?
    search_knowledge(query="descale the coffee machine")
Steps to unlock an account
    search_knowledge(query="unlock an account")
What is the procedure when somebody leaves the company?
    search_knowledge(query="somebody leaves the company")
How can a user restore a deleted file?
    search_knowledge(query="restore a deleted file")
Find instructions for installing the softphone
    search_knowledge(query="installing the softphone")
What should I tell a caller whose screen keeps flickering?
    search_knowledge(query="screen keeps flickering")
Any documented workaround for the payroll portal timing out?
    search_knowledge(query="payroll portal timing out")
How do employees order a second monitor?
    search_knowledge(query="order a second monitor")
Look up the troubleshooting guide for docking stations
    search_knowledge(query="docking stations")
What does error E12 mean on the dishwasher?
    search_knowledge(query="error E12 mean on the dishwasher")
How long is the warranty on our products?
    search_knowledge(query="warranty on our products")
Where can staff download the antivirus client?
    search_knowledge(query="download the antivirus client")
User can't join the guest network, how do I fix that?
    search_knowledge(query="can't join the guest network")
Walk me through moving the authenticator to a new phone
    search_knowledge(query="moving the authenticator to a new phone")
Are there any knowledge articles for this?
    search_knowledge(this)
"""


class KnowledgeQuery(Arguments):
    query: Query = Field(description="The problem or question, in a few words.")


def search(knowledge: Knowledge, arguments: KnowledgeQuery) -> Result:
    found = knowledge.search(arguments.query, ARTICLES, relevant_only=True)
    return quoted(found, f"No knowledge article covers “{arguments.query}”.")


TOOL = Tool(
    name="search_knowledge",
    title="Search the knowledge base",
    purpose="Search the company's knowledge base for how-to steps, known fixes and policies.",
    examples=EXAMPLES,
    arguments=KnowledgeQuery,
    run=lambda desk, query: search(desk.service(Knowledge), query),
    about=searching_for,
)
