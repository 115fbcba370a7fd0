title: The tip
description: A waiter may expect 20 to 25 on a bill of 100. The diner can tip only the cash in her wallet.
exogenous:
  cash: [5, 30]
variables:
  tip:
    values: [1, 5, 20, 30]
  received:
    values: {from: 0, to: 30}
    equation: min(tip, cash)
action: tip
default_action: 20
outcome: received
utility: received / 100
default_utility: [0.2, 0.25]
given: {cash: 5}
scenarios:
  enough cash:
    given: {cash: 30}
