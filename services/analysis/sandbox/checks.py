"""The sandbox's line in `deskhand doctor`."""

from services.analysis.sandbox.service import Sandbox
from services.checks import Check
from services.desk import Installation


def check_sandbox(installation: Installation) -> list[Check]:
    if reason := installation.service(Sandbox).why_off(wait=True):
        fix = (
            "The checked plan still works. The code agent needs Linux 5.13 or later with Landlock."
        )
        return [Check("Sandbox", "warning", f"The code agent is off. {reason}", fix)]
    return [Check("Sandbox", "ok", "Generated code cannot reach files, the network or programs.")]
