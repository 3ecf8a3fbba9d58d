"""OpenLineage events, audit events, alerts and change notices: their content, and their delivery to sinks."""
