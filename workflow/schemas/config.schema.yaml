$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's config. config/README.md explains each key.
type: object
additionalProperties: false
required: [results_dir]
properties:
  results_dir:
    type: string
    title: the name of a folder, without braces
    pattern: "^[^{}]+$"
  run:
    type: [array, string, "null"]
    minItems: 1
    items: {type: string}
  ranking: {$ref: ranking.schema.yaml}
  tasks:
    type: object
    propertyNames:
      type: string
      title: a name of letters, digits, - and _, other than ranking, harm and fairness
      pattern: '^(?!(ranking|harm|fairness)$)\w[\w-]*$'
    additionalProperties: {$ref: task.schema.yaml}
  harm: {$ref: harm.schema.yaml}
  fairness: {$ref: fairness.schema.yaml}
