title: The driverless car
description: Driving slowly is a little less pleasant, and avoids half of the one crash in a million.
exogenous:
  road: {clear: 0.999999, tricky: 5e-7, hopeless: 5e-7}
variables:
  speed:
    values: [fast, slow]
  trip:
    values: [early, late, crash]
    equation: >
      crash if road == hopeless or (road == tricky and speed == fast) else
      early if speed == fast else late
action: speed
default_action: fast
outcome: trip
utility: {early: 1, late: 0.9, crash: -1e6}
default_utility: 1
scenarios:
  rare risks ignored:
    weighting: {cutoff: 1e-5}
