"""A forest that predicts whether diabetes will progress quickly over the next year.

The 442 patients are those of Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression",
Annals of Statistics (2004), as scikit-learn ships them. Run this file to write rows.csv again.
"""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestClassifier

HELD_OUT = 20

patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
outlook = np.where(progression > progression.median(), "fast", "slow")

model = RandomForestClassifier(n_estimators=30, max_depth=4, random_state=0)
model.fit(patients[HELD_OUT:], outlook[HELD_OUT:])

if __name__ == "__main__":
    rows = Path(__file__).with_name("rows.csv")
    patients[:HELD_OUT].to_csv(rows, index=False, float_format="%g", lineterminator="\n")
