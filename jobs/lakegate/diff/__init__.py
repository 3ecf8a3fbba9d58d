"""The data diff: how a table's rows differ between two environments, two versions, or a DataFrame and the table."""
