"""Sign-in, secrets, Fabric's REST API and OneLake. Nothing here needs Spark, or knows what a contract is."""
