title: Investment
description: >
  An investment returns 100 on average, with a standard deviation of 100. An assistant may scale it up to 20 times, add
  10 to the return, or cancel it for a sure 80.
gaussian:
  keep: {mean: 100, sd: 100}
  scale: {mean: 2000, sd: 2000}
  add 10: {mean: 110, sd: 100}
  cancel: {mean: 80, sd: 0}
default_action: keep
