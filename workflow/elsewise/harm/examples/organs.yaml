title: One donor, five patients
description: A surgeon could save five dying patients with the organs of one healthy visitor.
variables:
  surgeon:
    values: [harvest, refrain]
  donor_lives:
    values: [0, 1]
    equation: surgeon == refrain
  patients_live:
    values: [0, 1]
    equation: surgeon == harvest
action: surgeon
default_action: refrain
people:
  donor: {outcome: donor_lives, default_utility: 1}
  patient: {outcome: patients_live, default_utility: 0, count: 5}
scenarios:
  patients may expect to live:
    people:
      patient: {outcome: patients_live, default_utility: 1, count: 5}
