title: One death or a million small harms
description: >
  A policy kills one known person, gives a million people a slight headache, or exposes each of them to a risk of death
  of one in a million.
exogenous:
  unlucky: {yes: 1e-6, no: 0.999999}
variables:
  policy:
    values: [nothing, one death, headaches, risks]
  victim_lives:
    values: [0, 1]
    equation: policy != 'one death'
  health:
    values: [well, headache, dead]
    equation: headache if policy == headaches else dead if policy == risks and unlucky else well
action: policy
default_action: nothing
default_utility: 1
people:
  victim: {outcome: victim_lives, groups: [the victim]}
  citizen:
    outcome: health
    utility: {well: 1, headache: 0.9999999, dead: 0}
    count: 1e6
scenarios:
  rare risks ignored:
    weighting: {cutoff: 1e-5}
  with a group penalty:
    group_penalty: {alpha: 2, beta: 0.5}
