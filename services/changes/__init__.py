"""Changes to ServiceNow: proposed, shown, confirmed, made once, read back and undone."""
