"""The ServiceNow REST client, the local snapshot of incidents, and export files."""
