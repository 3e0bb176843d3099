"""An exact search of a tree model in numpy, which proposes answers for the solver to judge."""
