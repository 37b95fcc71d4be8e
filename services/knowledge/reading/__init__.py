"""Loading: from records and attachments in ServiceNow to passages of Markdown."""
