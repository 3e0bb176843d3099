"""`why-not`: what a policy and a model make of a change that someone proposes."""
