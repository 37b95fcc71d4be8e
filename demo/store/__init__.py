"""The SQLite file behind the demo instance."""
