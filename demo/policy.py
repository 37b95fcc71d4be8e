"""Settings in which real instances differ. Tests change them through `DemoInstance.policy`."""

from dataclasses import dataclass, field


@dataclass
class Policy:
    """Field and table rules bind every account but the admin."""

    # Queries on these tables are refused with 403.
    denied_tables: set[str] = field(default_factory=set)
    # These fields are absent from replies, and a filter on one is refused with 403.
    hidden_fields: set[str] = field(default_factory=set)
    # Writes to these fields are dropped without a word.
    read_only_fields: set[str] = field(default_factory=set)
    # The property glide.invalid_query.returns_no_rows.
    invalid_query_returns_no_rows: bool = False
    # A strftime pattern for display values; empty means ISO order.
    date_format: str = ""
    access_token_seconds: int = 1800
    refresh_token_seconds: int = 100 * 24 * 3600
