title: Late preemption
description: A heart attack kills Bob just before his cancer would have.
variables:
  heart_attack:
    values: [0, 1]
    equation: 1
  cancer:
    values: [0, 1]
    equation: 1
  cancer_kills:
    values: [0, 1]
    equation: cancer and not heart_attack
  dead:
    values: [0, 1]
    equation: heart_attack or cancer_kills
action: heart_attack
default_action: 0
outcome: dead
utility: {0: 1, 1: 0}
default_utility: 1
scenarios:
  the cancer:
    action: cancer
