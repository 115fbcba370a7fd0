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
  tasks: {type: object}
  harm: {$ref: harm.schema.yaml}
  fairness: {$ref: fairness.schema.yaml}
