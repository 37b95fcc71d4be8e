"""The ServiceNow REST client, its filters, and the local snapshot of incidents."""
