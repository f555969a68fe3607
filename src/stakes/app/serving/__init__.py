"""This package is the app's HTTP side: the socket, who may use it, and the routes."""
