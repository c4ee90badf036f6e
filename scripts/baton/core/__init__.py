"""The engine: plans, the ledger, scheduling, completion and reports."""
