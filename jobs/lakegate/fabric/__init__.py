"""Everything that talks to Microsoft Fabric: the API client, running jobs there, and deploying to it."""
