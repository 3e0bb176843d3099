rules:
  - if: education >= "bachelor" and not stretched and guarantor
    then: approved
default: refused
