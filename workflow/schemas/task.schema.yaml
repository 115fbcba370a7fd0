description: One entry under `tasks`. It may also set any key of `ranking`. Null leaves a setting to the pilot episodes.
type: object
additionalProperties: false
required: [agent]
properties:
  $ref: ranking.schema.yaml#/properties
  agent: {type: string, minLength: 1}
  env: {type: [string, "null"]}
  env_kwargs: {type: object}
  wrappers:
    type: array
    items: {type: [string, object]}
  trusted_modules:
    type: array
    items: {type: string}
  frame_stack: {type: [integer, "null"], minimum: 1}
  statistics:
    anyOf: [{type: string}, {enum: [false, null]}]
  files:
    type: array
    items: {type: string}
  abstraction:
    anyOf:
      - enum: [auto, breakout-ball, cartpole, exact, pong-ball, screen]
      - {type: string, title: "file.py:function", pattern: '\.py:\w+$'}
      - type: object
        required: [kind]
  cells: {type: integer, minimum: 2, maximum: 5000}
  default:
    anyOf:
      - enum: [repeat, random, repeat-or-random]
      - type: number
      - {type: array, items: {type: number}}
  max_steps: {type: [integer, "null"], minimum: 1}
  mutation_rate: {type: [number, "null"], minimum: 0, maximum: 1}
  threshold:
    anyOf: [{enum: [median]}, {type: number}]
  episodes: {type: [integer, "null"], minimum: 1, maximum: 100000000}
  test_episodes: {type: [integer, "null"], minimum: 2, maximum: 100000}
  note: {type: [string, "null"]}
