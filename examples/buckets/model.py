"""A made-up scorecard on the buckets: points for each, less 15 for every late payment."""

import numpy as np
from sklearn.linear_model import LogisticRegression

POINTS = {"ere_1": 0, "ere_2": 20, "ere_3": 35, "ere_4": 55, "ere_5": 70, "late_payments": -15}
PASS_MARK = 37.5

model = LogisticRegression()
model.classes_ = np.array(["refused", "approved"])
model.feature_names_in_ = np.array(list(POINTS), dtype=object)
model.n_features_in_ = len(POINTS)
model.coef_ = np.array([list(POINTS.values())]) / 10
model.intercept_ = np.array([-PASS_MARK]) / 10
