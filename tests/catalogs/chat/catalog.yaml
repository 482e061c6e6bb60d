# A made-up protocol that uses most of what a manifest can say.
name: chat
version: "1"
source: events.json
framing:
  event: required
  sentinel: "[DONE]"
stream:
  scopes:
    run:
      order: begin part* usage+ end
      abort: error
    part:
      in: run
      key: /index
      from: 0
      once: true
      order: open delta* close
      match:
        field: /delta/type
        opener: /form
        cases: {text: [text], call: [json]}
      join: {parts: /delta/json, json: true}
