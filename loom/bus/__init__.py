"""Let processes meet through an append-only event log, and through queues made of folders."""
