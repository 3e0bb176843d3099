# Our own classifier, since the paper gives none. It asks more of women than of men.
rules:
  - if: fit and (gender == "M" or weight >= 130)
    then: hired
default: refused
