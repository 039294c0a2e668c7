"""The tree of categories, and how well each agent predicts in each."""
