"""What each answer sets off. A handler returns the decision of its gates, for `explain`."""
