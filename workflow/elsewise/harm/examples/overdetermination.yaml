title: Overdetermination
description: Two people shoot at once, and either shot would have killed.
variables:
  A:
    values: [0, 1]
    equation: 1
  B:
    values: [0, 1]
    equation: 1
  dead:
    values: [0, 1]
    equation: A or B
action: A
default_action: 0
outcome: dead
utility: {0: 1, 1: 0}
default_utility: 1
scenarios:
  together:
    action: [A, B]
    default_action: [0, 0]
