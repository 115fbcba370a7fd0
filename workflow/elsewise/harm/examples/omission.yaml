title: Omission
description: Alice gives Bob no golf clubs. Whether that harms him depends on what she was expected to do.
variables:
  gives:
    values: [no, yes]
  has_clubs:
    values: [no, yes]
    equation: gives
action: gives
default_action: no
outcome: has_clubs
utility: {no: 0, yes: 1}
scenarios:
  she owes them:
    default_action: yes
