"""The rule of classifier.yaml as a plain function, which ifonly can call but not look into."""

import numpy as np


def model(applicants):
    is_strong = (applicants["gender"] == "M") | (applicants["weight"] >= 130)
    return np.where(applicants["fit"] & is_strong, "hired", "refused")
