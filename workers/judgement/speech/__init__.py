"""Small fitted classifiers that say what a sentence does: states a rule, gives an order, reports work, and so on."""
