"""Best answers, explanations, responsibility and blocking rules."""
