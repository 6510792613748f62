"""Runs sockq --why on real sockets whose condition is known."""
