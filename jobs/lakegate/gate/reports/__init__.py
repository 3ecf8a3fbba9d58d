"""The gate's report as text, Markdown and CI annotations."""
