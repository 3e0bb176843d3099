# The weather of the textbook decision tree for playing tennis, with no restrictions.
features:
  outlook:  {values: [sunny, overcast, rain]}
  humidity: {values: [high, normal]}
  wind:     {values: [strong, weak]}
