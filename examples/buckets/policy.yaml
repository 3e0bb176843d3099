# A risk estimate cut into buckets and one-hot encoded, after section 4 of Bertossi (2020).
# The five columns are one feature: exactly one is set, and moving it is one change.
features:
  risk_estimate:
    label: external risk estimate
    one_hot:
      ere_1: "[0, 64)"
      ere_2: "[64, 71)"
      ere_3: "[71, 76)"
      ere_4: "[76, 81)"
      ere_5: "[81, inf)"
  late_payments: {min: 0, max: 10, change: never, label: late payments}
