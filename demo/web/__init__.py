"""HTTP: sockets and messages."""
