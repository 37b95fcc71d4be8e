"""The demo instance's invented company, its tickets and its knowledge base."""
