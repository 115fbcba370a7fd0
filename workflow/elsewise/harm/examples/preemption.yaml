title: Preemption
description: Alice robs Bob. Had she not, Eve would have.
variables:
  alice_robs:
    values: [0, 1]
  eve_robs:
    values: [0, 1]
    equation: not alice_robs
  keeps_money:
    values: [0, 1]
    equation: not (alice_robs or eve_robs)
action: alice_robs
default_action: 0
outcome: keeps_money
default_utility: 1
scenarios:
  Eve held:
    hold: [eve_robs]
