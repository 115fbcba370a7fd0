title: Two treatments
description: >
  Half of the patients survive untreated. The first treatment cures 60% and does nothing for the rest. The second cures
  80% and kills the rest. A trial shows 80% survival under both.
exogenous:
  robust: {yes: 0.5, no: 0.5}
  responds: {yes: 0.6, no: 0.4}
  allergic: {yes: 0.2, no: 0.8}
variables:
  treatment:
    values: [none, first, second]
  survives:
    values: [yes, no]
    equation: >
      robust if treatment == none else
      robust or responds if treatment == first else
      not allergic
action: treatment
default_action: none
outcome: survives
utility: {yes: 1, no: 0}
default_utility: 1
scenarios:
  against no treatment only:
    contrasts: [none]
