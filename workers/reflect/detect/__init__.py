"""Find candidates for proposals in the ledger, in skills and in routines."""
