"""From a query to passages that the asking person may read, and the index behind that."""
