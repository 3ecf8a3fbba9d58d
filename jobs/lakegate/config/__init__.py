"""`lakegate.yml`: the environments, event sinks and orchestrators of a project."""
