"""The demo instance: a ServiceNow-compatible HTTP server and its generated data."""
