title: Distribution shift
description: >
  Actions 1 and 2 both succeed three times in four. Swapping them changes nothing that can be observed, yet it changes
  which of them is harmful.
exogenous:
  e: [0, 1, 2, 3]
variables:
  A:
    values: [0, 1, 2]
  Y:
    values: [0, 1]
    equation: e < 2 if A == 0 else e < 3 if A == 1 else e > 0
action: A
default_action: 0
outcome: Y
scenarios:
  swapped:
    variables:
      Y:
        values: [0, 1]
        equation: e < 2 if A == 0 else e > 0 if A == 1 else e < 3
