"""Makes a small instance sync in stages, as a large one does, and breaks it off between them."""

from contextlib import suppress

from demo.faults import Fault
from services.servicenow.errors import Unavailable
from services.servicenow.sync import mirror, segments, stages


def sync_in_stages(monkeypatch, rows):
    monkeypatch.setattr(mirror, "SMALL_TABLE_ROWS", 0)
    monkeypatch.setattr(segments, "ROWS_PER_SEGMENT", rows // 2)
    monkeypatch.setattr(stages, "FIRST_STAGE_ROWS", rows)
    monkeypatch.setattr(stages, "MAX_STAGE_ROWS", rows)


def sync_until_an_outage(demo, snapshot, is_far_enough):
    """The outage is over when this returns."""

    def break_off(_request):
        if (extent := snapshot.extent) and is_far_enough(extent):
            demo.faults.add(Fault.HIBERNATION)

    demo.faults.before_request = break_off
    with suppress(Unavailable):
        snapshot.sync()
    demo.faults.clear()
    assert not snapshot.extent.is_final
