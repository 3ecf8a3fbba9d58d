"""The Open Data Contract Standard. `custom_properties.py` explains how a contract survives a round trip."""
