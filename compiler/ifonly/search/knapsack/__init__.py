"""The route for linear models. Their score is a sum, so the best change is a knapsack's filling.

Features fall into *groups* that no rule links, and an answer takes one *option* from each group.
numpy finds it, and the policy's program then judges it, as it does every answer.
"""
