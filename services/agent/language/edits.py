"""Reads the change that a request asks for. Notes keep the user's own words."""

import re
from dataclasses import dataclass, field

from services.agent.language.mentions import TICKET, priorities
from services.text.record_numbers import RECORD_NUMBER

_POLITE = r"(?:(?:please|kindly|also|now|just|go ahead and|(?:can|could|would|will) you|let's"
_POLITE += r"|i(?:'d| would) like (?:you )?to|i (?:want|need) (?:you )?to|you can|we can),? )*"
_HANDING_OVER = "(?:re)?assign|give|hand|route|transfer|escalate|pass|send|move|forward"
_VERB = (
    rf"(?:{_HANDING_OVER}|unassign|take|claim|add|append|leave|write|post|log|record|note|jot|tell"
    r"|comment|let|inform|notify|ask|reply|message|resolve|close|cancel|reopen|re-open|resume"
    r"|start|hold|park|pause|put|place|mark|set|change|update|make|raise|lower|bump|downgrade"
    r"|upgrade|increase|rename|(?:re)?categori[sz]e|work ?notes?|internal note)\b"
)
_OBJECT = (
    rf"(?:it|this|that|to|as|on hold|the (?:caller|user|customer)|(?:the|its) {TICKET}|inc\d+"
    r"|(?:the |its )?(?:priority|state|status|category|urgency|impact)"
    r"|(?:an? )?(?:work |internal )?(?:note|comment))\b"
)
_COMMAND = re.compile(rf"{_POLITE}(?={_VERB})", re.I)
_NEXT_COMMAND = re.compile(
    rf"(?:[,;.!]| and| then| so)(?: and)?(?: then)? (?={_POLITE}{_VERB}(?: {_OBJECT}|[.!]?$))", re.I
)
_FOR_MYSELF = re.compile(
    r"(?i)(?:tell|let|give|send|write) (?:me|us)\b|hold on\b"
    r"|(?:start|make|raise|log) an? (?!note|work|comment|internal)"
)
_TEXT_FIRST = re.compile(
    r"(?i)^((?:please )?\w+) ([\"\u201c][^\"\u201d]+[\"\u201d]) (?:as|to) (.+)"
)
_VERBATIM = re.compile(r":\s+|\s(?=[\"\u201c])|\s(?='.*'\W?$)")
_TEXT_STARTS = re.compile(
    r",? (?:saying|stating|to say|which says|that says)(?: that)? "
    r"|(?<=\w\w) (?:that|because|since) "
    rf"(?!{TICKET}|one\b|to\b|on hold)|(?<=\bknow) |[,.;] | [-\u2013\u2014] "
    r"| (?:asking|telling) (?:them|him|her|the \w+) (?=to )"
    r"|(?<=\bnote) (?=(?:i|we|user|caller)\b)",
    re.I,
)
_SETTING = re.compile(
    r"\b(state|status|category|subcategory|impact|urgency|caller|short description|title"
    r"|description|assignment group|resolution code|close code)"
    rf"(?: (?:of|on|for) (?:it|this|the)?(?: ?{TICKET})?)?(?: from \w+)? (?:to|as)\b ?(.*)",
    re.I,
)
_FIELD_NAMES = {"status": "state", "title": "short_description", "resolution code": "close_code"}
_STATES = {
    "In Progress": r"\boff hold|^\w+ the hold\b|^(?:re-?open|resume|start)|\bin progress",
    "On Hold": r"^(?:hold|park|pause)|\bon[ -]hold|\bpending\b",
    "Resolved": r"^(?:resolve|close)|\b(?:as|to|it) (?:resolved|fixed|solved|done|closed)\b",
    "Canceled": r"^cancel|\b(?:as|to) cancell?ed",
}
_AWAITED = {
    "Awaiting Vendor": r"vendor|supplier|manufacturer|third.party",
    "Awaiting Change": r"(?:await\w*|for|on|pending) (?:an? |the )?change|\bchg\d",
    "Awaiting Problem": r"(?:await\w*|for|on|pending) (?:an? |the )?problem|\bprb\d",
    "Awaiting Caller": r"caller|user|customer|requester",
}
_CLOSE_CODE = re.compile(r"(?i)\bcode (.+)|\bas (?:an? )?(?!resolved|fixed|solved|done|closed)(.+)")
_SPEAKING = r"^(?:tell|let|inform|notify|ask|message)"
_THE_CALLER = r" (?:the )?(?:caller|user|customer|requester|them|him|her)\b(?!['\u2019])"
_TO_CALLER = rf"\bcomment|{_SPEAKING}{_THE_CALLER}|^reply\b|customer.visible"
# Whatever is not plainly meant for the caller stays internal.
_TO_TEAM = (
    r"\b(?:work ?)?notes?\b|\binternal|\bprivate"
    r"|^(?:log|record|jot)(?: down)?(?: on it)?$|work ?log"
    rf"|\bcomment.*\b(?:team|group|colleagues?)\b|{_SPEAKING}(?!{_THE_CALLER}) "
)
_ADDRESSEE = re.compile(
    rf"(?i)^(?:tell|inform|notify|ask){_THE_CALLER}(?: (?:on|of|in) \S+\d)? (.+)"
)
_ONLY_REFERS = re.compile(
    r"(?i)\b(?:duplicate|dupe|same|see|not|until|pending|waiting|awaiting|like|by|favou?r|child)\b"
)
_NOTE_ABOUT = re.compile(r"(?i)(.*?\b(?:note|comment)(?: (?:to|on) (?:it|this|\w+\d))?) (about .+)")
_TARGETS = re.compile(r"(?i)[a-z]+\d{4,}(?:(?:,|,? and| &) [a-z]+\d{4,})*")
# After a note's text, only what could not well be part of it is read as a second command.
_COMMAND_AFTER_TEXT = re.compile(
    r"(?i)(?:, and|,? and then|, then|[.;] (?:then|also)|(?<=[\"\u201d]) and),? "
    r"(?=(?:also |please )*"
    r"(?:(?:re)?assign (?:it|this) to|(?:raise|lower|set|change|bump) (?:the |its )?priority"
    r"|put (?:it|this|the ticket) on hold|resolve (?:it|this)\W*$"
    r"|(?:resolve|close) (?:the|this) (?:ticket|incident)\b)[^\"\u201d]*$)"
)
_DESCRIBED = re.compile(
    rf"\b(?:my|the|\w+['\u2019]s)(?: (?!to\b|of\b|on\b|for\b|the\b)[\w'-]+){{1,4}} {TICKET}\b"
    rf"|\b(?:(?:my|the) )?{TICKET} (?:about|regarding|from|for(?! me\b)) "
    r".+?(?= to | as | on hold|$)"
    rf"|\bmy {TICKET}\b",
    re.I,
)
_POINTED_TO = re.compile(rf"(?i)\b(?:it|this|the {TICKET}|[a-z]+\d{{4,}})\b")


@dataclass
class Edit:
    """`assignee` is a person or a group; only the instance can tell which."""

    fields: dict[str, str] = field(default_factory=dict)
    assignee: str | None = None
    numbers: list[str] = field(default_factory=list)
    described: str = ""
    """How the request points to its record when it gives no number: "my printer ticket"."""

    @property
    def is_complete(self) -> bool:
        return self.assignee is not None or (bool(self.fields) and all(self.fields.values()))


def read_edit(request: str) -> Edit:
    edit = Edit()
    request = _TEXT_FIRST.sub(r"\1 \3: \2", request.strip())
    instructions, *quoted = _VERBATIM.split(request, maxsplit=1)
    clauses = _NEXT_COMMAND.split(" ".join(instructions.split()))
    if quoted and RECORD_NUMBER.fullmatch(instructions):  # "INC0010001: close it"
        edit = read_edit(quoted[0])
        edit.numbers = [instructions.upper()]
        return edit
    later = None
    if quoted:
        quoted[0], *after = _COMMAND_AFTER_TEXT.split(quoted[0], maxsplit=1)
        later = read_edit(after[0]) if after else None
    remarks = [clause for clause in clauses if not _COMMAND.match(clause)]
    for clause in clauses:
        if (polite := _COMMAND.match(clause)) and not _FOR_MYSELF.match(clause, polite.end()):
            head, *rest = _TEXT_STARTS.split(clause[polite.end() :], maxsplit=1)
            if quoted and clause is clauses[-1]:
                rest = quoted
            if not rest and (about := _NOTE_ABOUT.match(head)):
                head, rest = about[1], [about[2]]
            edit.numbers += _targets(head)
            described = _DESCRIBED.search(head)
            # In "hold it for the network change", the record has been pointed to already.
            if described and not _POINTED_TO.search(head, 0, described.start()):
                edit.described = described[0]
                head = head.replace(described[0], "it")
            _read_clause(edit, head.rstrip(".!?"), _unquoted(rest[0] if rest else ""), remarks)
    named = edit.numbers or _targets(" ".join(remarks))
    edit.numbers = list(dict.fromkeys(named))
    if later and not set(later.numbers) - set(edit.numbers):
        edit.fields = later.fields | edit.fields
        edit.assignee = edit.assignee if later.assignee is None else later.assignee
    return edit


def _targets(text: str) -> list[str]:
    """Only the first run of numbers: "close A as a duplicate of B" must leave B alone."""
    first = RECORD_NUMBER.search(text)
    if not first or _ONLY_REFERS.search(text, 0, first.start()):
        return []
    run = _TARGETS.match(text, first.start())
    return RECORD_NUMBER.findall(run[0].upper()) if run else []


def _read_clause(edit: Edit, head: str, text: str, remarks: list[str]) -> None:
    fields, said = edit.fields, text or _unquoted(" ".join(remarks))
    addressed = _ADDRESSEE.match(head)
    command = head[: addressed.start(1)] if addressed else RECORD_NUMBER.sub("it", head)
    state = next((name for name, cue in _STATES.items() if re.search(cue, command, re.I)), None)
    if re.match(_SPEAKING, command, re.I):  # "Ask Omar whether it is fixed" changes no state.
        state = None
    to_team = re.search(_TO_TEAM, command, re.I)
    to_caller = re.search(_TO_CALLER, command, re.I) and not to_team
    setting = None if re.match(_SPEAKING, command, re.I) else _SETTING.search(command)
    if setting and not state:
        name = setting[1].lower()
        fields[_FIELD_NAMES.get(name, name.replace(" ", "_"))] = setting[2] or text
        if not setting[2]:
            return
    elif not (to_team or to_caller) and (named := priorities(command) or _bare_level(command)):
        fields["priority"] = named[-1]
    elif not (state or to_team or to_caller):
        _read_assignee(edit, command)

    if state:
        fields["state"] = state
    if state == "On Hold":
        awaited = (name for name, cue in _AWAITED.items() if re.search(cue, f"{head} {said}", re.I))
        if reason := next(awaited, None):
            fields["hold_reason"] = reason
    if state == "Resolved" and not to_caller:
        if code := _CLOSE_CODE.search(command):
            fields["close_code"] = re.split(r" (?:with|of|and) ", code[1] or code[2])[0]
        if original := re.search(r"(?i)\bduplicate of \S+\d", head):
            said = ". ".join(filter(None, [_sentence(original[0]), said]))
        if said:
            fields["close_notes"] = said
    elif to_caller:
        fields["comments"] = text or (_sentence(addressed[1]) if addressed else said)
    elif to_team:
        fields["work_notes"] = text or (head if re.match(_SPEAKING, head, re.I) else said)
    elif text and (fields or edit.assignee is not None or command.lower().startswith("update")):
        fields["work_notes"] = text


def _read_assignee(edit: Edit, command: str) -> None:
    if re.match(r"(?i)unassign", command):
        edit.assignee = ""
    elif re.match(
        r"(?i)(?:take (?:it|this|that|ownership|over)|claim|assign me|assign myself|make me)\b",
        command,
    ):
        edit.assignee = "me"
    elif handed := re.match(
        rf"(?i)(?:{_HANDING_OVER})\b.*?\bto (?:the )?(.+?)(?: please)?$", command
    ):
        edit.assignee = "me" if handed[1].lower() == "myself" else handed[1]


def _bare_level(command: str) -> list[str]:
    """The level in "raise the priority on this ticket to 2", far from the word itself."""
    level = re.search(r"(?i)\b(?:priority|(?:down|up)grade)\b.* to (\w+)$", command)
    return priorities(f"priority {level[1]}") if level else []


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(r"[\"'\u201c](.*)[\"'\u201d][.!]?", text.strip(), re.S)
    return quoted[1] if quoted else _sentence(text.strip())


def _sentence(text: str) -> str:
    text = re.sub(r"^to (?=\w)", "please ", text)
    starts_with_a_word = re.match(r"[a-z]+(?: |$)", text)
    return text[0].upper() + text[1:] if starts_with_a_word else text
