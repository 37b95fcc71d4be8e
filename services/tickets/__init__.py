"""Queues, a ticket's context, and triage."""
