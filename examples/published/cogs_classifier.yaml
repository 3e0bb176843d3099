# The rule classifier for Adult that Dasgupta et al. explain with CoGS, restated.
rules:
  - if: marital_status != "Married-civ-spouse" and capital_gain <= 6849
    then: "<=50K"
  - if: marital_status == "Married-civ-spouse" and capital_gain <= 5013 and education_num <= 12
    then: "<=50K"
default: ">50K"
