type: object
required: [type]
oneOf:
  - required: [message]
    properties:
      type: {const: message_start}
      message:
        type: object
        required: [content, usage]
        properties:
          id: &text {type: string}
          type: {const: message}
          role: {const: assistant}
          model: *text
          content: {type: array}
          usage: &usage
            type: object
            properties: {input_tokens: &count {type: integer, minimum: 0}, output_tokens: *count}
  - required: [index, content_block]
    properties:
      type: {const: content_block_start}
      index: *count
      content_block:
        type: object
        required: [type]
        oneOf:
          - {required: [text], properties: {type: {const: text}, text: *text}}
          - required: [id, name]
            properties: {type: {const: tool_use}, id: *text, name: *text, input: {type: object}}
  - required: [index, delta]
    properties:
      type: {const: content_block_delta}
      index: *count
      delta:
        type: object
        required: [type]
        oneOf:
          - {required: [text], properties: {type: {const: text_delta}, text: *text}}
          - required: [partial_json]
            properties: {type: {const: input_json_delta}, partial_json: *text}
  - {required: [index], properties: {type: {const: content_block_stop}, index: *count}}
  - required: [delta, usage]
    properties:
      type: {const: message_delta}
      delta: {type: object, properties: {stop_reason: *text}}
      usage: *usage
  - properties: {type: {const: message_stop}}
  - properties: {type: {const: error}, error: {type: object}}
