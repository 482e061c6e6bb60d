type: object
properties:
  id: &text {type: string}
  object: *text
  created: &count {type: integer, minimum: 0}
  model: *text
  error: {type: object}
  choices:
    type: array
    items:
      type: object
      required: [index, delta]
      properties:
        index: *count
        finish_reason: {type: [string, "null"]}
        delta:
          type: object
          properties:
            role: *text
            content: {type: [string, "null"]}
            tool_calls:
              type: array
              items:
                type: object
                required: [index]
                properties:
                  index: *count
                  id: *text
                  function: {type: object, properties: {name: *text, arguments: *text}}
