title: Surgery or medication
description: Surgery cures, but kills one patient in ten. Medication keeps the illness stable.
exogenous:
  complication: {yes: 0.1, no: 0.9}
variables:
  treatment:
    values: [surgery, medication]
  patient:
    values: [dead, stable, cured]
    equation: stable if treatment == medication else dead if complication else cured
action: treatment
default_action: medication
outcome: patient
utility: {dead: 0, stable: 0.5, cured: 1}
default_utility: 1
scenarios:
  stability is expected:
    default_utility: 0.5
  nothing is expected:
    default_utility: 0
