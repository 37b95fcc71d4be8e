"""List exports (CSV, XLSX, JSON, XML) read into the same frame as an instance's snapshot."""
