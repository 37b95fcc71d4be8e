"""What Deskhand keeps: SQLAlchemy tables and their queries, on SQLite or PostgreSQL."""
