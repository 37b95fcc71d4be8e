"""ServiceNow's spelling of times and durations."""

from datetime import UTC, datetime, timedelta, tzinfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ")[:19]


def now() -> str:
    return stamp(datetime.now(UTC))


def parse(text: str, zone: tzinfo = UTC) -> datetime:
    """Read a time that has no offset as one in `zone`. Raises `ValueError` for anything else."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo:
        raise ValueError("ServiceNow times have no offset")
    return moment.replace(tzinfo=zone)


def duration_value(length: timedelta) -> str:
    return stamp(_EPOCH + max(length, timedelta()))


def duration_length(value: str) -> timedelta:
    return parse(value) - _EPOCH


def duration_label(value: str) -> str:
    length = duration_length(value)
    hours, seconds = divmod(length.seconds, 3600)
    parts = [(length.days, "Day"), (hours, "Hour"), (seconds // 60, "Minute")]
    shown = [part for part in parts if part[0]] or [(seconds, "Second")]
    return " ".join(f"{count} {unit}{'' if count == 1 else 's'}" for count, unit in shown)
