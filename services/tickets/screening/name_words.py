"""The words that tell a person's name from an ordinary word, in lower case with no accents."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ALSO_WORDS = _set("""
    al alma amber an angel april art asia august aurora autumn ben bill blanca bob brook buck
    can candy carol cash chance charity chase chip chuck clay cliff cole cortana crystal dale dan
    dawn dean del destiny don dot drew duke earl ed else faith fern flora frank gene georgia
    glen grace grant guy hal han hazel heather holly honor hope hunter iris ivy jack jade jan
    jasmine jay jean jenkins joy jordan june kai kit lance lane lee les lily line long luz major
    mar marina mark mason max may mei melody mercy mia miles min nick norm olive ora page paige
    pat paz pearl penny per phoenix pia pierre prince ram ray reed rich river rob robin rock rod
    rosa rose ruby sage sandy sky sol son sue summer sun tan ted tim till ton tor van victoria
    violet wade ward wei will win
""")
"""Given names that are also words, months, places or products."""

NOT_PEOPLE = _set("""
    access account accounts admin administrator agent alert alerts analyst api app applications
    automation bot care center centre cloud customer database demo desk desktop email employee
    engineering event explorer facilities finance global group guest hardware help helpdesk hr
    identity info infrastructure integration it itil legal logistics mail management manager
    marketing microsoft monitor monitoring network noreply notifications office operations ops
    outlook payroll phishing portal printer procurement reception sales scanner security server
    service servicedesk services settings software support system systems team teams test the
    update user vendor web windows
""")
"""A name with one of these in it is a team's, a mailbox's or a program's."""

TITLES = "Mr|Mrs|Ms|Miss|Mx|Dr|Prof|Mme|Madame|Monsieur|Herrn?|Frau|Sra?|Sig|Dott|[Mm]evrouw|Dhr"
PARTICLES = "van|von|de[rnl]?|d[aio]|la|ten?|el|al|bin"
ROLES = (
    "manager|boss|supervisor|director|assistant|PA|lead|colleague|co-?worker|engineer|technician"
    "|analyst|contractor|contact|rep|collègue|responsable|Kolleg(?:e|in|en)|Chef(?:in)?"
    "|Vorgesetzte[rn]?|jef[ea]|compañer[oa]|coll?ega|capo|responsabile|chefe|gerente|leidinggevende"
)
OWNERS = (
    "his|her|their|your|my|our|the|line|team|field|[a-z]{1,20}['’]s|son|sa|mon|ma|votre|notre"
    "|(?:sein|ihr|mein|unser)e?[mnr]?|su|mi|tu|su[oa]|mi[oa]|seu|meu|minha|zijn|haar|mijn|je|uw"
)
"""What stands before a role when a person is meant, and not a password manager."""
SPEECH = "said|says|called|phoned|rang|emailed|confirmed|approved|asked|thinks|told|agreed"

ACTS = _set("""
    is was has had will would can could did does said says thinks took sent ran rang told found
    got went came left made put set reset gave saw from and
""")
"""After a word at the start of a sentence, these show that it is the subject."""
TOWARDS = _set("with to by ask asked cc per thanks told called avec mit con com met")
NOT_BEFORE_A_NAME = _set("""
    click select choose press tap pick use open the a an in on of since until till early late mid
    next last this
""")
GREETINGS = (
    "hi|hello|dear|hey|thanks|thank you|morning|afternoon|bonjour|merci|hallo|guten tag|danke|hola"
    "|buenos días|gracias|ciao|buongiorno|grazie|olá|bom dia|boa tarde|obrigad[oa]|beste|hoi"
)

_LANGUAGES = {
    ("a colleague", "colleagues", "the user"): "the and is to you your it has was we of",
    ("un collègue", "des collègues", "l'utilisateur"): "le la les est et vous votre nous pas une",
    ("jemand aus dem Team", "mehrere aus dem Team", "die Person"): "der das und ist sie nicht hat",
    ("un compañero", "unos compañeros", "el usuario"): "el los las y su que por ya esta del lo",
    ("un collega", "alcuni colleghi", "l'utente"): "il che di non per della gli ha sono grazie",
    ("um colega", "uns colegas", "o usuário"): "o os nao voce foi uma seu com obrigado ao da",
    ("een collega", "collega's", "de gebruiker"): "het een niet je uw van heeft voor op wij naar",
}


def stand_ins(said: list[str]) -> tuple[str, str, str]:
    """For one colleague, for several and for the caller, in the language of these words."""
    counts = {each: sum(map(_set(usual).__contains__, said)) for each, usual in _LANGUAGES.items()}
    return max(counts, key=counts.__getitem__)
