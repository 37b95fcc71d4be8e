"""Resolves field names, dot-walked or not, to SQL."""

from dataclasses import dataclass

from demo import access
from demo.accounts import Account
from demo.fields import Field, Table
from demo.schema import TABLES

_MAX_STEPS = 6


@dataclass(frozen=True)
class FieldPath:
    """The field `name` of `table`, reached from the row `alias` through references."""

    alias: str
    steps: tuple[tuple[str, Table], ...]
    table: Table
    name: str

    @property
    def field(self) -> Field:
        return self.table.fields[self.name]

    def sibling(self, name: str) -> "FieldPath":
        return FieldPath(self.alias, self.steps, self.table, name)

    def displayed(self) -> "FieldPath":
        """For a reference, the path to the name of the record that it points at."""
        if not self.field.reference:
            return self
        target = TABLES[self.field.reference]
        steps = (*self.steps, (self.name, target))
        return FieldPath(self.alias, steps, target, target.display_field)

    def sql(self, reader: Account | None = None) -> str:
        """With a reader, a walk through a record that they cannot read gives an empty value."""
        names = [*(name for name, _ in self.steps), self.name]
        value = f'{self.alias}."{names[0]}"'
        for depth, (_, target) in enumerate(self.steps, 1):
            step = f"{self.alias}{depth}"
            allowed = access.readable(reader, target, step) if reader else "1"
            value = (
                f'(SELECT {step}."{names[depth]}" FROM {target.root} {step} '
                f"WHERE {step}.sys_id = {value} AND {allowed})"
            )
        return f"coalesce({value}, '') COLLATE NOCASE" if self.steps else value


def resolve(table: Table, dotted: str, alias: str = "t") -> FieldPath | None:
    *walked, name = dotted.split(".")
    if len(walked) > _MAX_STEPS:
        return None
    steps = []
    for segment in walked:
        child = TABLES.get(segment.removeprefix("ref_")) if segment.startswith("ref_") else None
        if child and table.name in child.lineage:
            table = child
        elif segment in table.fields and table.fields[segment].reference:
            table = TABLES[table.fields[segment].reference]
            steps.append((segment, table))
        else:
            return None
    return FieldPath(alias, tuple(steps), table, name) if name in table.fields else None
