# One rule for each leaf of the tree that says to play.
rules:
  - if: outlook == "overcast"
    then: "yes"
  - if: outlook == "sunny" and humidity == "normal"
    then: "yes"
  - if: outlook == "rain" and wind == "weak"
    then: "yes"
default: "no"
