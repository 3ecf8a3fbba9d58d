"""Running a command as a job in Fabric: what the client sends and reads back, and what the job needs."""
