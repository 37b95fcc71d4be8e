"""Action mode: the tools agent, its playbooks, changes to records, and triage."""
