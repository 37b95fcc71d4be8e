"""What Ask searches: the knowledge base, some of its bases, or another table."""

import hashlib

from pydantic import BaseModel, ConfigDict

ARTICLES = "kb_knowledge"
USUAL_FIELDS = {
    ARTICLES: (),
    "incident": ("description", "close_notes"),
    "problem": ("description", "cause_notes", "workaround", "fix_notes"),
    "change_request": ("description", "implementation_plan", "backout_plan", "close_notes"),
}


class KnowledgeScope(BaseModel):
    model_config = ConfigDict(frozen=True)

    table: str = ARTICLES
    filter: str = ""
    """An encoded query."""
    fields: tuple[str, ...] = ()
    """What to read of a ticket. Empty means its table's usual fields."""
    bases: tuple[str, ...] = ()
    """Titles of knowledge bases. Empty means all of them."""

    @property
    def is_articles(self) -> bool:
        return self.table == ARTICLES

    @property
    def is_shared(self) -> bool:
        """A filter can mean "mine", and a ticket's fields can be hidden: those stay private."""
        return self.is_articles and not self.filter

    @property
    def text_fields(self) -> tuple[str, ...]:
        return self.fields or USUAL_FIELDS[self.table]

    def collection(self, instance: str, owner: str) -> str:
        """The name of its rows in the store. Bases narrow a search, not what is stored."""
        key = [instance if self.is_shared else owner, self.table, self.filter, *self.text_fields]
        return hashlib.sha256("\n".join(key).encode()).hexdigest()[:24]


EVERY_ARTICLE = KnowledgeScope()


def field_names(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())
