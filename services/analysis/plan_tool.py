"""The checked plan, as a tool for a large model."""

import json

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import ValidationError

from services.analysis.choices import UnknownStates
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.fields import Field
from services.analysis.insights.answering import answer_plan
from services.analysis.measures.catalogue import CATALOGUE
from services.analysis.plan import EVERYTHING, TABLE_NOUNS, THEME, Scope
from services.analysis.plan_arguments import PlanArguments, arguments_schema, plan_from
from services.analysis.scope import with_scope
from services.analysis.ticket_data import TicketData
from services.analysis.validation import check_values
from services.servicenow.errors import Forbidden
from services.servicenow.tables import INCIDENT, TABLES, Table
from services.text.periods import BadPeriod

NAME = "run_plan"
DESCRIPTION = """\
Count, measure and chart the rows by a checked plan. Prefer it to code whenever the question fits:
it uses the desk's own definitions, shows empty periods as zero, and draws the chart.
Prefer a named measure, with `period`:
{measures}
The fields are:
{fields}"""
OTHER_TABLES = "Other tables have most of these fields, and: {}."
MAX_VALUES_SHOWN, MAX_ROWS_SHOWN = 12, 40


def plan_tool(data: TicketData | Dataset, scope: Scope = EVERYTHING) -> BaseTool:
    """Its `ToolMessage.artifact` is the `AnalysisReply`. A bad plan comes back as an error text."""
    tickets = data if isinstance(data, TicketData) else TicketData(data)
    dataset = tickets.main

    def run(**arguments: object) -> tuple[str, AnalysisReply]:
        try:
            given = PlanArguments.model_validate(arguments)
            plan = plan_from(given, dataset.moment, dataset.last_day)
            own = tickets.dataset_for(plan)
            check_values(plan, own)
            reply = answer_plan(with_scope(plan, scope, own), tickets)
        except UnknownStates:
            raise  # Only the user can answer that.
        except ValidationError as error:
            raise ToolException(_causes(error)) from error
        except (PlanError, BadPeriod, Forbidden) as error:
            raise ToolException(str(error)) from error
        rows = json.dumps(reply.table[:MAX_ROWS_SHOWN], ensure_ascii=False)
        if (count := len(reply.table) + reply.rows_left_out) > MAX_ROWS_SHOWN:
            rows = f"The first {MAX_ROWS_SHOWN} of {count:,} rows: {rows}"
        sections = [section.sentence for section in reply.sections]
        return "\n".join([reply.sentence, *reply.notes, rows, *sections]), reply

    fields = "\n".join(_describe(field, dataset) for field in dataset.offered())
    if tickets.has_themes:
        fields += f"\n- {THEME} (category) What the ticket's text is about."
    if tickets.read_table:
        others = [TABLES[name] for name in TABLE_NOUNS if name != INCIDENT.name]
        fields += "\n" + OTHER_TABLES.format("; ".join(map(_own_fields, others)))
    rows = f"{dataset.noun}s"
    measures = "\n".join(
        f"- {name}: {CATALOGUE[name].definition.format(rows=rows)}"
        for name in tickets.measure_names()
    )
    return StructuredTool(
        name=NAME,
        description=DESCRIPTION.format(fields=fields, measures=measures),
        args_schema=arguments_schema(),
        func=run,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def _causes(error: ValidationError) -> str:
    """On one line, where pydantic's own text ends in a link."""
    causes = (f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
    return f"The plan is not valid. {'; '.join(causes)}."


def _own_fields(table: Table) -> str:
    return f"{table.name}: {', '.join(sorted(table.fields.keys() - INCIDENT.fields.keys()))}"


def _describe(field: Field, dataset: Dataset) -> str:
    # Sorted, since an order by frequency would change with each sync and spoil the prompt cache.
    values = sorted(dataset.values(field)) if field.kind == "category" else []
    shown = json.dumps(values, ensure_ascii=False) if 0 < len(values) <= MAX_VALUES_SHOWN else ""
    kind = f"{field.kind}, in {field.unit}" if field.unit else field.kind
    return f"- {field.name} ({kind}) {field.definition or shown}".strip()
