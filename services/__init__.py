"""Everything Deskhand does, with no front end."""
