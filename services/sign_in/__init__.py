"""Sign in with ServiceNow, so that each person reads and writes as themselves."""
