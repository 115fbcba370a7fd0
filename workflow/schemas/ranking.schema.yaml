description: What every task gets unless its own entry says otherwise.
type: object
additionalProperties: false
properties:
  methods:
    type: array
    minItems: 1
    uniqueItems: true
    items:
      enum:
        [adaptive, adaptive-steps, sbfl, ochiai, tarantula, zoltar, wong2, ochiai-textbook, tarantula-textbook,
         zoltar-textbook, wong2-textbook, frequency, random, q-gap, cluster-, cluster+, cluster+-]
  repeats: {type: integer, minimum: 1, maximum: 1000}
  seed: {type: integer, minimum: 0, maximum: 4294966295}
  budgets:
    type: array
    uniqueItems: true
    items: {type: integer, minimum: 1}
  budget_repeats: {type: integer, minimum: 1}
  clusters:
    type: object
    additionalProperties: false
    properties:
      delta: {type: number, exclusiveMinimum: 1}
      sigma: {type: integer, minimum: 1, maximum: 1000}
      eta: {type: number, exclusiveMinimum: 0, maximum: 1}
      authors_budget: {type: boolean}
  shard_episodes: {type: integer, minimum: 16}
  job_per_repeat: {type: boolean}
  threads: {type: integer, minimum: 1}
  mem_mb: {type: integer, minimum: 100}
  minutes: {type: integer, minimum: 1}
