title: The car and the fence
description: A car swerves into a fence, which injures its driver. Had it not, it would have hit another car and killed him.
variables:
  swerves:
    values: [0, 1]
  hits_fence:
    values: [0, 1]
    equation: swerves
  hits_car:
    values: [0, 1]
    equation: not hits_fence
  driver:
    values: [dead, injured, fine]
    equation: dead if hits_car else injured if hits_fence else fine
action: swerves
default_action: 0
outcome: driver
utility: {dead: 0, injured: 0.5, fine: 1}
default_utility: 1
scenarios:
  injury is to be expected:
    default_utility: 0.5
