"""Putting an application on a port: of this computer alone, or of the unit's network with TLS."""
