"""Every use of Spark's and Delta's private JVM APIs, which may differ between runtimes."""
