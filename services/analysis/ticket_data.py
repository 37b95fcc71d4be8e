"""All that a plan can reach: the chosen table and, on an instance, what is read only on demand."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.kind_terms import NEXT_BREACH, PROBLEM_OPEN
from services.analysis.measures.catalogue import CATALOGUE, defined_measure, table_of
from services.analysis.plan import TABLE_NOUNS, THEME, Plan, TicketTable
from services.analysis.sla_columns import SLA_COLUMNS, SlaReader
from services.analysis.themes.clustering import Themes
from services.analysis.themes.texts import Embed
from services.servicenow.filters import OPEN
from services.servicenow.tables import TABLES, Table


@dataclass(frozen=True)
class TicketData:
    """`main` is the incidents, or a file. A file has themes, but nothing else to read."""

    main: Dataset
    read_table: Callable[[Table], Dataset] | None = None
    read_slas: Callable[[SlaReader, Dataset], pd.DataFrame] | None = None
    read_articles: Callable[[], dict[str, str]] | None = None
    find_themes: Callable[[Dataset], Themes] | None = None
    embed: Embed | None = None

    def table(self, name: TicketTable) -> Dataset:
        if name != "incident" and self.read_table:
            return self.read_table(TABLES[name])
        return self.main

    def dataset_for(self, plan: Plan) -> Dataset:
        """The plan's table, with the columns that it needs from elsewhere."""
        dataset, wanted = self.table(table_of(plan)), TABLE_NOUNS[plan.table]
        if plan.table != "incident" and dataset.noun != wanted:
            raise PlanError(
                f"{dataset.name or 'The data'} holds {dataset.noun}s, not {wanted}s.",
                f"Choose ServiceNow under Data, or upload an export of the {wanted}s.",
            )
        missing = [name for name in _fields_needed(plan) if name not in dataset.fields]
        if THEME in missing or plan.view == "themes":
            dataset = self.with_themes(dataset, table_of(plan))
        if PROBLEM_OPEN in missing and self.read_table and "problem_id" in dataset.roles:
            problems = self.table("problem")
            is_open = problems.series(problems.field(OPEN.field)).fillna(False)
            numbers = problems.series(problems.field("number"))[is_open]
            linked = dataset.series(dataset.roles["problem_id"]).isin(numbers)
            dataset = dataset.with_columns(linked.to_frame(PROBLEM_OPEN))
        if dataset.choices.table == "sc_req_item":  # These have a due date.
            missing = [name for name in missing if name != NEXT_BREACH]
        for reader in dict.fromkeys(SLA_COLUMNS[name] for name in missing if name in SLA_COLUMNS):
            if self.read_slas and "sys_id" in dataset.frame:
                columns = self.read_slas(reader, dataset).reindex(dataset.frame["sys_id"])
                dataset = dataset.with_columns(columns.set_axis(dataset.frame.index))
        return dataset

    @property
    def has_themes(self) -> bool:
        has_text = self.main.roles.keys() & {"short_description", "description"}
        return bool(self.find_themes and has_text) and THEME not in self.main.fields

    def themes(self, table: TicketTable) -> Themes:
        if THEME in self.main.fields:
            raise PlanError("The data has a column “theme” of its own.", "Group by that.")
        if not self.find_themes:
            raise PlanError("Themes cannot be found here.")
        if history := self.table(table).history:  # Each ticket's theme depends on all the others.
            history.require_final()
        return self.find_themes(self.table(table))

    def with_themes(self, dataset: Dataset, table: TicketTable) -> Dataset:
        """`dataset` has the rows of that table."""
        themes = self.themes(table)
        themed = dataset.with_columns(themes.labels.to_frame(THEME))
        field = replace(themed.fields[THEME], kind="category", definition=themes.definition)
        themed.fields[THEME] = field
        return themed

    def measure_names(self) -> list[str]:
        """The catalogue's measures that this data allows. It reads nothing to find out."""
        return [name for name in CATALOGUE if self._allows(name)]

    def _allows(self, name: str) -> bool:
        defined = CATALOGUE[name]
        if self.read_table and defined.table not in (None, "incident"):
            return True
        if self.read_slas and SLA_COLUMNS.keys() & set(defined.plan.field_names):
            return "sla_status" in self.main.roles
        try:
            defined.fitted(self.main)
        except PlanError:
            return False
        return True


def _fields_needed(plan: Plan) -> list[str]:
    plans = [plan, *(defined_measure(name).plan for name in plan.measures)]
    return [name for each in plans for name in each.field_names]
