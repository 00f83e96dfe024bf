"""Learning from the vault: the tutor, the examiner, exam readiness and cards."""
