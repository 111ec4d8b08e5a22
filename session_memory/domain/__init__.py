"""Frozen values and pure rules. Nothing here touches a file, a setting or the network."""
