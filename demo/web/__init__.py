"""HTTP: sockets, messages and routing."""
