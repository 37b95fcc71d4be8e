"""Remarks about why a question is asked, which say nothing of the rows.

Only these set forms are passed over. Any other clause might be a condition: "For VIPs, how many".
"""

import re

_OWNER = r"(?:an?|the|my|our|(?:this|next) (?:week|month)'s|\w+day's|tomorrow's)"
_OCCASION = (
    r"(?:(?:daily|weekly|monthly|quarterly|annual|ops|operations|service|team|management|board"
    r"|status|leadership|exec|slide) ){0,2}"
    r"(?:review|meeting|slide|deck|presentation|report|stand-?up|retro|qbr)s?"
)
_FORMS = (
    r"^(?:good )?(?:morning|afternoon|evening)(?=[,!])",
    r"^(?:hi|hey|hello|thanks|(?:good )?morning) (?:team|folks|guys|people|deskhand)(?=[,!.]| -)",
    r"quick (?:one|question|q)|(?:just )?out of (?:curiosity|interest)|by the way|btw|cheers|thx",
    r"when you (?:get|have) a (?:chance|moment|minute|sec|second)|any (?:idea|chance)",
    # In "for the meeting room", the occasion is only the start of a name.
    rf"for {_OWNER} {_OCCASION}(?! (?!how|wh|can|could|please|i\b)\w)",
    r"(?:i'?m|i am|we're|we are) (?:putting together|preparing|prepping|working on|writing|doing"
    rf"|building|making) (?:for )?{_OWNER} {_OCCASION}",
    r"(?:(?:my|our|the) )?(?:manager|boss|director|cio|management|leadership) "
    r"(?:wants|needs|would like|is asking|asked|has asked)(?: me)?(?: to (?:know|see))?",
)
ASIDE = re.compile(rf"(?:{'|'.join(_FORMS)})\b,?")
