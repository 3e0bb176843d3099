# Table 1 of Bertossi (2020): three binary features, and no restrictions.
features:
  F1: {values: [0, 1]}
  F2: {values: [0, 1]}
  F3: {values: [0, 1]}
