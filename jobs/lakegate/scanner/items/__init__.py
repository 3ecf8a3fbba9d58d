"""Finds the Fabric items of a repository, and reads each kind. `scanner/scan.py` ties the readers together."""
