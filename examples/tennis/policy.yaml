# The weather of Quinlan's (1986) decision tree, with no restrictions.
features:
  outlook:  {values: [sunny, overcast, rain]}
  humidity: {values: [high, normal]}
  wind:     {values: [strong, weak]}
