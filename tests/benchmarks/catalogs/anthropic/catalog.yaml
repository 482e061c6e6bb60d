name: anthropic
version: "1"
source: events.yaml
framing: {event: required}
stream:
  scopes:
    run:
      order: message_start block* message_delta+ message_stop
      abort: error
    block:
      in: run
      key: /index
      from: 0
      order: content_block_start content_block_delta* content_block_stop
      match:
        field: /delta/type
        opener: /content_block/type
        cases:
          text: [text_delta, citations_delta]
          thinking: [thinking_delta, signature_delta]
          tool_use: [input_json_delta]
          server_tool_use: [input_json_delta]
      join: {parts: /delta/partial_json, json: true}
      report: {bad-join: warning}  # max_tokens can cut the input short
