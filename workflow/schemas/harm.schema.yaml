description: Both accounts of harm on the bundled examples and your own models, and the dose experiment.
type: object
additionalProperties: false
required: [models, dose]
properties:
  models:
    description: Your own model files, relative to the working folder. Their verdicts go to harm/models.csv.
    type: array
    uniqueItems: true
    items: {type: string, minLength: 1}
  dose:
    description: The dose experiment. `elsewise dose --json` fits the coefficients and knots to your own trials.
    type: object
    additionalProperties: false
    required: [coefficients, knots, max_dose, noise_variances, noise_correlation, other_correlations, harm_aversions]
    properties:
      coefficients:
        description: Of the dose and of the spline's cubic term.
        type: array
        minItems: 2
        maxItems: 2
        items: {type: number}
      knots:
        description: The spline's three knots, rising.
        type: array
        minItems: 3
        maxItems: 3
        uniqueItems: true
        items: {type: number, minimum: 0}
      max_dose:
        description: Doses are chosen from 0 to this.
        type: number
        exclusiveMinimum: 0
      noise_variances:
        description: How much each coefficient varies from patient to patient.
        type: array
        minItems: 2
        maxItems: 2
        items: {type: number, minimum: 0}
      noise_correlation:
        description: The correlation of a patient's two noises, for harm/dose.csv. No trial identifies it.
        type: number
        minimum: -1
        maximum: 1
      other_correlations:
        description: Further correlations, for harm/dose_sensitivity.csv.
        type: array
        maxItems: 20
        items: {type: number, minimum: -1, maximum: 1}
      harm_aversions:
        description: The values of λ, the weight of harm against effect.
        type: array
        minItems: 1
        maxItems: 10000
        items: {type: number, minimum: 0}
