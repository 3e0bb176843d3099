# The same weather, somewhere that has no storms.
include: [policy.yaml]

rules:
  no-storms:
    never: outlook == "rain" and wind == "strong"
