"""Keep the ledger of what agents reported: problems, fixes and procedures."""
