"""HTTP: the socket, who may use it, and the routes."""
